#include "base/error.h"

#include "base/text.h"

#include <stdlib.h>

/* Messages quote users' cells, which may be of any length. The cause often follows the cell, so
 * text that does not fit loses its middle. Control characters would garble a terminal. */
static void copy_printable(char *out, size_t capacity, const char *text) {
    static const char gap[] = "...";
    Text head = text_of(text);
    Text tail = text_of("");
    if (head.length >= capacity) {
        size_t half = (capacity - sizeof gap) / 2;
        tail = text_after(head, head.length - half);
        while (continues_character(*tail.bytes))
            tail = text_after(tail, 1);
        head = text_clip(head, half);
    }
    print_to(out, capacity, "%.*s%s%.*s", TEXT_ARGS(head), tail.length ? gap : "", TEXT_ARGS(tail));
    out[taut_make_printable(out, strlen(out))] = '\0';
}

/* Prints into `room` or, if that is too small, into new memory for the caller to free. Where there
 * is none, the text is cut short. */
static char *print_whole(char *room, size_t capacity, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t needed = (size_t)vprint_to(room, capacity, format, arguments) + 1;
    char *larger = needed > capacity ? malloc(needed) : NULL;
    if (larger)
        vprint_to(larger, needed, format, again);
    va_end(again);
    return larger ? larger : room;
}

void error_set(taut_error *error, taut_status status, const char *format, ...) {
    /* The format's own newline is swapped for a mark that quoted cells will not hold. */
    enum { HINT_MARK = '\x1e' };
    char marked[sizeof error->message];
    print_to(marked, sizeof marked, "%s", format);
    char *newline = strchr(marked, '\n');
    if (newline)
        *newline = HINT_MARK;

    char room[sizeof error->message + sizeof error->hint];
    va_list arguments;
    va_start(arguments, format);
    char *whole = print_whole(room, sizeof room, marked, arguments);
    va_end(arguments);

    char *hint = newline ? strrchr(whole, HINT_MARK) : NULL;
    if (hint)
        *hint++ = '\0';
    *error = (taut_error){.status = status};
    copy_printable(error->message, sizeof error->message, whole);
    copy_printable(error->hint, sizeof error->hint, hint ? hint : "");
    if (whole != room)
        free(whole);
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
