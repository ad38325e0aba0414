/* What may follow a table's last row: blank rows, a footer, and a row of totals. */
#include "csv/csv.h"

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

static bool is_total_label(Text text, bool *certain) {
    static const char *const totals[] = {
        "total", "totals", "grand total", "sum",   "summe", "gesamt", "totaal", "totale", "totalt",
        "summa", "suma",   "Итого",       "Всего", "合计",  "总计",   "合計",   "합계"};
    static const char *const maybe[] = {"average", "mean", "all", "overall"};
    text.length -= text.length > 0 && text.bytes[text.length - 1] == ':';
    *certain = false;
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        *certain |= is_word(text, totals[i]);
    bool possible = starts_with_word(text, "total ") || starts_with_word(text, "gesamt");
    for (size_t i = 0; i < COUNT_OF(maybe); i++)
        possible |= is_word(text, maybe[i]);
    return *certain || possible;
}

/* Yields whether the line is labelled as a summary, and sets all of that but its cells. */
static bool read_summary(Tail *tail, Line line, Record *record, Summary *summary) {
    size_t columns = tail->rewinder.grid->columns;
    if (columns == 1 || !read_line(tail, line, record) || record_width(record) < 2)
        return false;
    summary->end = line.end;
    for (size_t i = 0; i < record->fields && i < columns; i++) {
        summary->label_column = i;
        if (is_total_label(field_content(record_field(record, i)), &summary->certain))
            return true;
    }
    return false;
}

static bool ends_table(Tail *tail, Line above, Line below) {
    Record record;
    Summary summary;
    return !above.blank && (above.end < below.start ||
                            (read_summary(tail, above, &record, &summary) && summary.certain));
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

static Text *copy_cells(const Record *record, size_t columns, Arena *arena) {
    Text *cells = NEW(arena, Text, columns);
    for (size_t i = 0; cells && i < columns && i < record->fields; i++) {
        Text text = field_content(record_field(record, i));
        cells[i] = (Text){arena_text(arena, text), text.length};
    }
    return cells;
}

taut_status csv_read_tail(CsvSource *csv, Summaries *summaries, Arena *scratch, taut_error *error) {
    Grid *grid = &csv->grid;
    Tail tail = {.rewinder = {.grid = grid, .error = error}, .piece = grid_piece(grid, scratch)};
    Line last = skip_footer(&tail, filled_line_before(&tail, grid->end), &csv->footer_lines);
    for (summaries->count = 0; summaries->count < COUNT_OF(summaries->items); summaries->count++) {
        Summary *summary = &summaries->items[summaries->count];
        Line above = filled_line_before(&tail, last.start);
        Record record;
        if (above.blank || !read_summary(&tail, last, &record, summary))
            break;
        summary->cells = copy_cells(&record, grid->columns, scratch);
        last = above;
    }
    grid->end = last.end;
    return has_failed(&tail) ? source_locate(&csv->source, 0, 0, error)
                             : arena_check(scratch, error);
}
