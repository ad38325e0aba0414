#include "base/error.h"

#include "base/text.h"

#include <string.h>

/* Messages quote users' cells. Control characters in them would garble a terminal, and cutting a
 * long message may split a character. */
static void copy_printable(char *out, size_t capacity, const char *text) {
    size_t length = text_clip(text_of(text), capacity - 1).length;
    for (size_t i = 0; i < length; i++)
        out[i] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
    out[length] = '\0';
}

void error_set(taut_error *error, taut_status status, const char *format, ...) {
    /* The format's own newline is swapped for a mark that quoted cells will not hold. */
    enum { HINT_MARK = '\x1e' };
    char marked[sizeof error->message];
    print_to(marked, sizeof marked, "%s", format);
    char *newline = strchr(marked, '\n');
    if (newline)
        *newline = HINT_MARK;

    char whole[sizeof error->message + sizeof error->hint];
    va_list arguments;
    va_start(arguments, format);
    vprint_to(whole, sizeof whole, marked, arguments);
    va_end(arguments);

    char *hint = newline ? strrchr(whole, HINT_MARK) : NULL;
    if (hint)
        *hint++ = '\0';
    *error = (taut_error){.status = status};
    copy_printable(error->message, sizeof error->message, whole);
    copy_printable(error->hint, sizeof error->hint, hint ? hint : "");
}

void error_set_system(taut_error *error, const char *what, int number) {
    error_set(error, TAUT_IO_ERROR, "%s: %s", what, strerror(number));
}

void error_prefix(taut_error *error, const char *format, ...) {
    char prefix[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vprint_to(prefix, sizeof prefix, format, arguments);
    va_end(arguments);

    char whole[2 * sizeof error->message];
    print_to(whole, sizeof whole, "%s%s", prefix, error->message);
    copy_printable(error->message, sizeof error->message, whole);
}

taut_status writer_write(taut_writer writer, const char *bytes, size_t length, taut_error *error) {
    int number = length ? writer.write(writer.context, bytes, length) : 0;
    return number ? FAIL_SYSTEM(error, "cannot write the output", number) : TAUT_OK;
}
