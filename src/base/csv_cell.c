#include "base/csv_cell.h"

#include "base/decimal.h"

static size_t write_number(double value, char *out) {
    if (isfinite(value))
        return decimal_write(value + 0.0, out);
    out[0] = 'N';
    out[1] = 'A';
    return 2;
}

void csv_add_number(Buffer *out, double value) {
    char *room = buffer_room(out, DECIMAL_CAPACITY);
    if (room)
        out->length += write_number(value, room);
}

void csv_end_line(Buffer *out, const double *numbers, size_t count) {
    char *next = buffer_room(out, count * DECIMAL_CAPACITY);
    if (!next)
        return;
    for (size_t i = 0; i < count; i++) {
        next += write_number(numbers[i], next);
        *next++ = i + 1 < count ? ',' : '\n';
    }
    out->length = (size_t)(next - out->bytes);
}

/* A signed number is no formula, with whatever separators it is written. */
static bool would_run(Text text) {
    size_t at = 0;
    while (at < text.length && text.bytes[at] == ' ')
        at++;
    if (at == text.length || !text.bytes[at] || !strchr("=+-@\t\r", text.bytes[at]))
        return false;
    Dd number;
    Text rest = {text.bytes + at, text.length - at};
    bool digits = strchr("+-", *rest.bytes);
    for (size_t i = 1; digits && i < rest.length; i++)
        digits = rest.bytes[i] && strchr("0123456789.,% ", rest.bytes[i]);
    return !digits && !(decimal_read(rest, &number) && isfinite(number.high));
}

void csv_add_text(Buffer *out, Text text, bool verbatim) {
    enum { MARKS = 3 }; /* two quotes and an apostrophe */
    char *room = buffer_room(out, 2 * text.length + MARKS);
    if (!room)
        return;
    /* A spreadsheet in another locale splits on semicolons or tabs, and would see a new cell. */
    bool quoted = false;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];
        quoted |= (c == ',') | (c == '"') | (c == '\n') | (c == '\r') | (c == ';') | (c == '\t');
    }
    char *next = room;
    if (quoted)
        *next++ = '"';
    if (!verbatim && would_run(text))
        *next++ = '\'';
    for (size_t i = 0; i < text.length; i++) {
        *next++ = text.bytes[i];
        if (text.bytes[i] == '"')
            *next++ = '"';
    }
    if (quoted)
        *next++ = '"';
    out->length += (size_t)(next - room);
}
