#include "csv/write.h"

#include "base/decimal.h"
#include "base/text_words.h"
#include "kernels/kernels.h"

/* Each function writes at `out`, and returns the end of what it wrote. */

/* ---- Numbers -------------------------------------------------------------------------------- */

/* Copies have fixed sizes, so they run on into the next Spelled, and past the number's end. */
static inline char *write_spelled(const Spelled *number, char *out) {
    enum { MOST_WHOLE_DIGITS = 16 };
    const char *digits = (const char *)number;
    size_t point = number->point;
    size_t whole = point - number->start;
    size_t fraction = number->end > point ? number->end - point + 1 : 0;
    *out = '-';
    out += number->negative;
    memcpy(out, digits + point - whole, MOST_WHOLE_DIGITS);
    out[whole] = '.';
    memcpy(out + whole + 1, digits + point, SPELLED_DIGITS);
    return out + whole + fraction;
}

static inline char *write_number(const Spelled *number, const double *value, char *out) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): the kernel filled it
    if (number->done)
        return write_spelled(number, out);
    return isfinite(*value) ? out + decimal_write(*value + 0.0, out) : stpcpy(out, "NA");
}

/* ---- Text ----------------------------------------------------------------------------------- */

enum { QUOTED = 1, BLANK = 2, OPERATOR = 4, SIGN = 8, NUMERIC = 16 };

/* A spreadsheet in another locale splits on semicolons or tabs, and would see a new cell. */
// clang-format off
static const uint8_t byte_kinds[256] = {
    ['"'] = QUOTED, [';'] = QUOTED, ['\n'] = QUOTED, [','] = QUOTED | NUMERIC,
    ['\t'] = QUOTED | OPERATOR, ['\r'] = QUOTED | OPERATOR,
    ['='] = OPERATOR, ['@'] = OPERATOR, ['+'] = SIGN, ['-'] = SIGN,
    [' '] = BLANK | NUMERIC, ['.'] = NUMERIC, ['%'] = NUMERIC,
    ['0'] = NUMERIC, ['1'] = NUMERIC, ['2'] = NUMERIC, ['3'] = NUMERIC, ['4'] = NUMERIC,
    ['5'] = NUMERIC, ['6'] = NUMERIC, ['7'] = NUMERIC, ['8'] = NUMERIC, ['9'] = NUMERIC,
};
// clang-format on

static unsigned kind_at(Text text, size_t at) {
    return byte_kinds[(uint8_t)text.bytes[at]];
}

/* A signed number is no formula, with whatever separators it is written. */
static bool would_run(Text text) {
    while (text.length > 1 && kind_at(text, 0) & BLANK)
        text = text_after(text, 1);
    if (!(kind_at(text, 0) & SIGN))
        return kind_at(text, 0) & OPERATOR;
    unsigned all = NUMERIC;
    for (size_t i = 1; i < text.length; i++)
        all &= kind_at(text, i);
    Dd number;
    return !all && !(decimal_read(text, &number) && isfinite(number.high));
}

static char *write_guarded(Text text, bool verbatim, char *out) {
    bool quoted = false;
    for (size_t i = 0; i < text.length; i++)
        quoted |= kind_at(text, i) & QUOTED;
    if (quoted)
        *out++ = '"';
    if (!verbatim && text.length > 0 && would_run(text))
        *out++ = '\'';
    for (size_t i = 0; i < text.length; i++) {
        *out++ = text.bytes[i];
        if (text.bytes[i] == '"')
            *out++ = '"';
    }
    if (quoted)
        *out++ = '"';
    return out;
}

/* Sixteen bytes of a text, of which some may be the same ones twice. */
typedef uint8_t Sixteen __attribute__((vector_size(16)));

static inline Sixteen copy_sixteen(Text text, size_t from, char *out) {
    uint32_t __attribute__((vector_size(16))) fours = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        size_t at = size_min(from + 4 * i, text.length - 4);
        uint32_t four = text_four_bytes(text, at);
        memcpy(out + at, &four, sizeof four);
        fours[i] = four;
    }
    return (Sixteen)fours;
}

/* Nearly all text is plainly safe, so it is copied first and looked at as it goes by. Signs and
 * lengths vary from cell to cell, and there is no branch on either. */
static inline char *write_text(Text text, bool verbatim, char *out) {
    if (text.length <= 4)
        return write_guarded(text, verbatim, out);
    bool negative = text.bytes[0] == '-';
    Text rest = text_after(text, negative);
    Sixteen doubts = {kind_at(rest, 0) & (BLANK | OPERATOR | SIGN)};
    *out = '-';
    for (size_t at = 0; at < rest.length; at += sizeof(Sixteen)) {
        Sixteen bytes = copy_sixteen(rest, at, out + negative);
        doubts |= (Sixteen)((bytes <= '\r') | (bytes == '"') | (bytes == ',') | (bytes == ';'));
        doubts |= (Sixteen)((bytes - '0' > 9) & (bytes != '.')) & (uint8_t)negative;
    }
    uint64_t halves[2];
    memcpy(halves, &doubts, sizeof halves);
    return halves[0] | halves[1] ? write_guarded(text, verbatim, out) : out + text.length;
}

static size_t room_for_text(Text text) {
    enum { MARKS = 4 }; /* two quotes, an apostrophe and a comma */
    return 2 * text.length + MARKS;
}

void csv_add_name(Buffer *out, const char *name, bool verbatim) {
    char *next = buffer_room(out, room_for_text(text_of(name)));
    if (!next)
        return;
    next = write_text(text_of(name), verbatim, next);
    *next++ = ',';
    out->length = (size_t)(next - out->bytes);
}

/* ---- Lines ---------------------------------------------------------------------------------- */

enum { TILE_LINES = SPELLED_AT_ONCE };

static char *write_lines(CsvLines lines, const Spelled *spelled, size_t first, size_t count,
                         char *out) {
    for (size_t line = first; line < first + count; line++) {
        const Spelled *number = &spelled[line - first];
        for (const CsvColumn *column = lines.columns; column < lines.columns + lines.column_count;
             column++) {
            if (column->numbers) {
                out = write_number(number, &column->numbers[line], out);
                number += TILE_LINES;
            } else {
                out = write_text(column->texts[line], lines.verbatim, out);
            }
            *out++ = ',';
        }
        out[-1] = '\n';
    }
    return out;
}

/* The same for bare predictions, in half the time. */
static char *write_lone_numbers(const Spelled *spelled, const double *values, size_t count,
                                char *out) {
    for (size_t i = 0; i < count; i++) {
        out = write_number(&spelled[i], &values[i], out);
        *out++ = '\n';
    }
    return out;
}

static void add_tile(Buffer *out, const CsvLines *lines, size_t first, size_t count) {
    const CsvColumn *end = lines->columns + lines->column_count;
    Spelled spelled[MOST_NUMBER_COLUMNS * TILE_LINES + 1];
    size_t numbers = 0;
    size_t room = 0;
    for (const CsvColumn *column = lines->columns; column < end; column++) {
        if (column->numbers)
            kernels()->printing->spell(column->numbers + first, count,
                                       &spelled[TILE_LINES * numbers++]);
        else
            for (size_t line = first; line < first + count; line++)
                room += room_for_text(column->texts[line]);
    }
    char *next = buffer_room(out, room + numbers * count * DECIMAL_CAPACITY);
    if (!next)
        return;
    if (lines->column_count == 1 && numbers == 1)
        next = write_lone_numbers(spelled, lines->columns->numbers + first, count, next);
    else
        next = write_lines(*lines, spelled, first, count, next);
    out->length = (size_t)(next - out->bytes);
}

void csv_add_lines(Buffer *out, const CsvLines *lines) {
    for (size_t first = 0; first < lines->line_count; first += TILE_LINES)
        add_tile(out, lines, first, size_min(lines->line_count - first, TILE_LINES));
}
