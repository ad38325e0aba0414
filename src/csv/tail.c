/* What may follow a table's last row: blank rows, a footer, and other tables. */
#include "csv/head.h"
#include "csv/scope.h"

/* Reads a file backwards, a byte at a time. */
typedef struct {
    const Grid *grid;
    taut_error *error;
    taut_status status;
    uint64_t from, to; /* of the bytes held */
    char bytes[2048];
} Rewinder;

/* Before the first row, and after a failure, there are only line breaks. */
static char byte_before(Rewinder *rewinder, uint64_t offset) {
    uint64_t start = rewinder->grid->start.offset;
    if (offset <= start || rewinder->status != TAUT_OK)
        return '\n';
    if (offset <= rewinder->from || offset > rewinder->to) {
        size_t length = offset - start < sizeof rewinder->bytes ? (size_t)(offset - start)
                                                                : sizeof rewinder->bytes;
        rewinder->from = offset - length;
        rewinder->to = offset;
        rewinder->status = input_read(&rewinder->grid->input, rewinder->from, rewinder->bytes,
                                      length, rewinder->error);
    }
    return rewinder->status == TAUT_OK ? rewinder->bytes[offset - 1 - rewinder->from] : '\n';
}

typedef struct {
    uint64_t start, end; /* with its line break */
    bool blank;          /* nothing but delimiters and spaces */
    bool open_quote;     /* an odd number of quotes, so it may be part of a longer row */
} Line;

static Line line_before(Rewinder *rewinder, uint64_t end) {
    enum { END_OF_FILE_MARK = 0x1A };
    uint64_t first = rewinder->grid->start.offset;
    Line line = {.start = end, .end = end, .blank = true};
    line.start -= line.start > first && byte_before(rewinder, line.start) == '\n';
    line.start -= line.start > first && byte_before(rewinder, line.start) == '\r';
    for (char byte = 0; !is_line_break(byte = byte_before(rewinder, line.start)); line.start--) {
        line.blank &= byte == rewinder->grid->delimiter || byte == ' ' || byte == '\t' ||
                      byte == END_OF_FILE_MARK;
        line.open_quote ^= byte == '"';
        if (end - line.start > MOST_ROW_BYTES)
            return (Line){line.start, end, .open_quote = true};
    }
    return line;
}

typedef struct {
    Rewinder rewinder;
    Piece piece;
} Tail;

static bool has_failed(const Tail *tail) {
    return tail->rewinder.status != TAUT_OK;
}

/* The last line before `end` that is not blank. It is empty if there is none. */
static Line filled_line_before(Tail *tail, uint64_t end) {
    Line line = line_before(&tail->rewinder, end);
    while (line.blank && line.end > tail->rewinder.grid->start.offset && !has_failed(tail))
        line = line_before(&tail->rewinder, line.start);
    return line;
}

/* Yields false unless the line is one whole record. */
static bool read_line(Tail *tail, Line line, Record *record) {
    if (line.blank || line.open_quote || has_failed(tail))
        return false;
    tail->piece.end = line.end;
    tail->rewinder.status =
        piece_read(&tail->piece, line.start, (size_t)(line.end - line.start), tail->rewinder.error);
    return !has_failed(tail) && piece_take_record(&tail->piece, record);
}

/* A remark is one cell of words. */
static bool read_remark(Tail *tail, Line line, Record *record) {
    if (!read_line(tail, line, record) || record_width(record) != 1)
        return false;
    Text field = record_field(record, 0);
    /* Where cells span lines, any quote may be the end of one. */
    if (tail->rewinder.grid->multiline && memchr(field.bytes, '"', field.length))
        return false;
    Text text = field_content(field);
    return number_examine(text, &(unsigned){0}) == NOT_A_NUMBER &&
           date_examine(text, NULL).style == NOT_A_DATE;
}

static bool is_total(Tail *tail, Line line) {
    Record record;
    if (!read_line(tail, line, &record) || record_width(&record) < 2)
        return false;
    for (size_t i = 0; i < record.fields; i++)
        if (statistic_of_label(field_content(record_field(&record, i))) == TOTAL)
            return true;
    return false;
}

static bool ends_table(Tail *tail, Line above, Line below) {
    return !above.blank && (above.end < below.start || is_total(tail, above));
}

/* A footer is remarks that follow a blank line or the totals, or that are marked as no row could
 * be. Returns the last line before it. */
static Line skip_footer(Tail *tail, Line last, int64_t *footer_lines) {
    enum { MOST_FOOTER_LINES = 50 };
    bool one_column = tail->rewinder.grid->columns == 1;
    Line line = last;
    Record record;
    for (int64_t count = 1; count <= MOST_FOOTER_LINES && read_remark(tail, line, &record);
         count++) {
        Text remark = field_content(record_field(&record, 0));
        bool marked = starts_with_word(remark, "```") ||
                      (!one_column && record.fields == 1 && starts_with_word(remark, "#"));
        Line above = filled_line_before(tail, line.start);
        if (marked || (!one_column && ends_table(tail, above, line))) {
            last = above;
            *footer_lines = count;
        }
        line = above;
    }
    return last;
}

/* ---- Another table -------------------------------------------------------------------------- */

/* Whether a record has a word where the table's row has a number, or has other fields. In a table
 * of words alone, nothing shows a header. */
static bool is_unlike(const Record *record, const Record *row) {
    bool numbers = false;
    bool differs = record->fields != row->fields;
    for (size_t i = 0; i < row->fields; i++) {
        if (number_examine(field_content(record_field(row, i)), &(unsigned){0}) == NOT_A_NUMBER)
            continue;
        numbers = true;
        differs |= i < record->fields && field_content(record_field(record, i)).length > 0;
    }
    return numbers && differs;
}

static bool repeats_header(const Schema *schema, const Record *record) {
    bool same = record_width(record) == schema->count;
    for (size_t i = 0; same && i < schema->count; i++)
        same = text_equal(field_content(record_field(record, i)), text_of(schema->columns[i].name));
    return same;
}

static bool has_value(const Record *record) {
    for (size_t i = 0; i < record->fields; i++)
        if (number_examine(field_content(record_field(record, i)), &(unsigned){0}) != NOT_A_NUMBER)
            return true;
    return false;
}

/* Another table starts with a blank line, any titles, a header and a row with a number. The same
 * header again, with no title, is more of the same table, and is left for a pass to report. */
static void end_at_another_table(CsvSource *csv, Piece *piece) {
    int64_t line = csv->grid.start.line;
    Record row = {0}; /* the last before a blank line */
    uint64_t row_end = 0;
    bool parted = false;
    bool titled = false;
    int64_t header_line = 0;
    for (Record record; piece_take_record(piece, &record); line += record.lines) {
        size_t width = record_width(&record);
        if (header_line && width > 1 && has_value(&record)) {
            csv->grid.end = row_end;
            csv->second_table_line = header_line;
            return;
        }
        if (width == 0) {
            parted = row.fields > 0;
        } else if (parted && width == 1) {
            titled = true;
        } else if (parted && record_is_header(&record) && is_unlike(&record, &row) &&
                   (titled || !repeats_header(&csv->source.schema, &record))) {
            header_line = header_line ? header_line : line;
        } else {
            row = record;
            row_end = piece_offset(piece, piece->taken);
            parted = titled = false;
            header_line = 0;
        }
    }
}

static bool has_blank_line(Text text, char delimiter) {
    const char *end = text.bytes + text.length;
    for (const char *at = text.bytes;
         (at = memchr(at, '\n', (size_t)(end - at))) && at + 1 < end;) {
        for (at++; at < end && (*at == delimiter || *at == ' ' || *at == '\r');)
            at++;
        if (at < end && *at == '\n')
            return true;
    }
    return false;
}

/* Further down than this, another table is an error at its header. */
static taut_status look_for_another_table(CsvSource *csv, Piece *piece, taut_error *error) {
    enum { SEARCHED_BYTES = 256 << 10, STEP = 16 << 10, OVERLAP = 512 };
    const Grid *grid = &csv->grid;
    uint64_t size = grid->end - grid->start.offset;
    size_t length = size < SEARCHED_BYTES ? (size_t)size : SEARCHED_BYTES;
    bool blank = false;
    for (size_t at = 0; at < length && !blank; at += STEP - OVERLAP) {
        char bytes[STEP];
        Text text = {bytes, size_min(length - at, STEP)};
        TRY(input_read(&grid->input, grid->start.offset + at, bytes, text.length, error));
        blank = has_blank_line(text, grid->delimiter);
    }
    if (blank) {
        TRY(piece_read(piece, grid->start.offset, length, error));
        end_at_another_table(csv, piece);
    }
    return TAUT_OK;
}

taut_status csv_read_tail(CsvSource *csv, Arena *scratch, taut_error *error) {
    Grid *grid = &csv->grid;
    Tail tail = {.rewinder = {.grid = grid, .error = error}, .piece = grid_piece(grid, scratch)};
    if (grid->columns > 1)
        tail.rewinder.status = look_for_another_table(csv, &tail.piece, error);
    grid->end = skip_footer(&tail, filled_line_before(&tail, grid->end), &csv->footer_lines).end;
    return has_failed(&tail) ? source_locate(&csv->source, 0, 0, error)
                             : arena_check(scratch, error);
}

taut_status csv_trim_blank_rows(CsvSource *csv, taut_error *error) {
    Tail tail = {.rewinder = {.grid = &csv->grid, .error = error}};
    csv->grid.end = filled_line_before(&tail, csv->grid.end).end;
    return has_failed(&tail) ? source_locate(&csv->source, 0, 0, error) : TAUT_OK;
}
