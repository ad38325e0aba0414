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
static bool read_remark(Tail *tail, Line line, Text *remark) {
    Record record;
    if (!read_line(tail, line, &record) || record_width(&record) != 1)
        return false;
    Text field = record_field(&record, 0);
    /* Where cells span lines, any quote may be the end of one. */
    if (tail->rewinder.grid->multiline && memchr(field.bytes, '"', field.length))
        return false;
    *remark = field_content(field);
    return number_examine(*remark, &(unsigned){0}) == NOT_A_NUMBER &&
           date_examine(*remark, NULL).style == NOT_A_DATE;
}

/* A footer is remarks that a blank line sets apart, or that are marked as no row could be. Returns
 * the last line before it. */
static Line skip_footer(Tail *tail, Line last, int64_t *footer_lines) {
    enum { MOST_FOOTER_LINES = 50 };
    const Grid *grid = tail->rewinder.grid;
    Line line = last;
    Text remark;
    for (int64_t count = 1; count <= MOST_FOOTER_LINES && read_remark(tail, line, &remark);
         count++) {
        bool bare = tail->piece.found.count <= 2 &&
                    tail->piece.bytes[tail->piece.bounds[1]] != grid->delimiter;
        bool marked = starts_with_word(remark, "```") ||
                      (grid->columns > 1 && bare && starts_with_word(remark, "#"));
        Line above = filled_line_before(tail, line.start);
        if (marked || (grid->columns > 1 && above.end < line.start && !above.blank)) {
            last = above;
            *footer_lines = count;
        }
        line = above;
    }
    return last;
}

static bool is_total_label(Text text, bool *certain) {
    static const char *const totals[] = {
        "total", "totals", "grand total", "sum",   "summe", "gesamt", "totaal", "totale", "totalt",
        "summa", "suma",   "Итого",       "Всего", "合计",  "总计",   "合計",   "합계"};
    static const char *const hints[] = {"total ", "gesamt", "average", "mean", "all", "overall"};
    text.length -= text.length > 0 && text.bytes[text.length - 1] == ':';
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        *certain |= is_word(text, totals[i]);
    bool hinted = false;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        hinted |= i < 2 ? starts_with_word(text, hints[i]) : is_word(text, hints[i]);
    return *certain || hinted;
}

static taut_status note_summary(const Record *record, size_t columns, Summary *summary,
                                Arena *scratch, taut_error *error) {
    size_t count = record->fields < columns ? record->fields : columns;
    size_t label = 0;
    while (label < count &&
           !is_total_label(field_content(record_field(record, label)), &summary->certain))
        label++;
    if (label == count)
        return TAUT_OK;
    summary->label_column = label;
    summary->cells = NEW(scratch, Text, columns);
    for (size_t i = 0; i < count && summary->cells; i++) {
        Text text = field_content(record_field(record, i));
        summary->cells[i] = (Text){arena_text(scratch, text), text.length};
    }
    return arena_check(scratch, error);
}

taut_status csv_read_tail(CsvSource *csv, Summary *summary, Arena *scratch, taut_error *error) {
    Grid *grid = &csv->grid;
    Tail tail = {.rewinder = {.grid = grid, .error = error}, .piece = grid_piece(grid, scratch)};
    Line last = skip_footer(&tail, filled_line_before(&tail, grid->end), &csv->footer_lines);
    *summary = (Summary){.end = last.end};
    grid->end = last.end;

    Line above = filled_line_before(&tail, last.start);
    Record record;
    if (grid->columns > 1 && !above.blank && read_line(&tail, last, &record))
        TRY(note_summary(&record, grid->columns, summary, scratch, error));
    if (summary->cells)
        grid->end = above.end;
    return has_failed(&tail) ? source_locate(&csv->head, 0, 0, error) : TAUT_OK;
}

/* ---- Checking the totals -------------------------------------------------------------------- */

typedef struct {
    bool stated;
    double total;
    double sum, magnitude;
    int64_t count;
    bool fractions;
} ColumnSum;

static bool read_value(const CsvSource *csv, size_t column, Text text, double *value) {
    char mark = csv->notations[column].mark;
    Dd number;
    if (!number_read(text, mark ? mark : '.', &number) && !number_read(text, ',', &number))
        return false;
    *value = number.high;
    return true;
}

/* Half a unit in the last place that `value` shows. */
static double rounding_of(double value) {
    double unit = 1;
    while (unit > 1e-9 && fabs(value / unit - rint(value / unit)) > 1e-6)
        unit /= 10;
    return unit / 2;
}

/* Spreadsheets add up what cells hold, and save what they show. Rates are averaged. */
static bool adds_up(const ColumnSum *column) {
    double rounding = column->fractions ? rounding_of(column->total) : 0;
    double slack =
        1e-9 * column->magnitude + fmin(rounding, 0.05) * 2 * sqrt((double)column->count);
    return fabs(column->sum - column->total) <= slack + rounding ||
           fabs(column->sum / (double)column->count - column->total) <=
               fmin(rounding_of(column->total), 0.05) + 1e-9 * fabs(column->total);
}

static void add_block(const CsvSource *csv, const Block *block, ColumnSum *sums) {
    for (size_t column = 0; column < csv->grid.columns; column++) {
        ColumnSum *sum = &sums[column];
        for (size_t row = 0; row < block->rows && sum->stated; row++) {
            double value = 0;
            if (!read_value(csv, column, field_content(block_field(block, row, column)), &value))
                continue;
            sum->sum += value;
            sum->magnitude += fabs(value);
            sum->fractions |= value != rint(value);
            sum->count++;
        }
    }
}

static bool has_label(const Block *block, const Summary *summary) {
    size_t column = summary->label_column;
    for (size_t row = 0; row < block->rows; row++)
        if (text_equal(field_content(block_field(block, row, column)), summary->cells[column]))
            return true;
    return false;
}

taut_status csv_judge_summary(CsvSource *csv, const Summary *summary, const char *where,
                              Arena *scratch, taut_error *error) {
    if (!summary->cells)
        return TAUT_OK;
    ColumnSum *sums = NEW(scratch, ColumnSum, csv->grid.columns);
    if (!sums)
        return FAIL_MEMORY(error);
    size_t stated = 0;
    for (size_t i = 0; i < csv->grid.columns; i++) {
        sums[i].stated = csv->head.schema.columns[i].type == COLUMN_NUMBER &&
                         read_value(csv, i, summary->cells[i], &sums[i].total);
        stated += sums[i].stated;
    }

    bool is_level = false;
    RowReader reader = row_reader(&csv->head, &csv->grid, scratch);
    for (Block block = {.rows = 1}; block.rows > 0 && !is_level;) {
        TRY(row_reader_next(&reader, &block, error));
        add_block(csv, &block, sums);
        is_level = has_label(&block, summary);
    }
    size_t wrong = 0;
    while (wrong < csv->grid.columns && (!sums[wrong].stated || adds_up(&sums[wrong])))
        wrong++;

    const char *label = summary->cells[summary->label_column].bytes;
    if (!is_level && stated > 0 && wrong == csv->grid.columns) {
        csv->totals_label = arena_string(&csv->head.arena, label);
    } else if (is_level || stated == 0 || !summary->certain || (where && strstr(where, label))) {
        csv->grid.end = summary->end;
    } else {
        error_set(
            error, TAUT_BAD_DATA,
            "the last row is labelled \"%s\", but its \"%s\" is %.15g and the rows above add up to "
            "%.15g\n"
            "if it is a summary, delete it or leave it out with --where; if it is data, move it up",
            label, csv->head.schema.columns[wrong].name, sums[wrong].total, sums[wrong].sum);
        return source_locate(&csv->head, reader.next.line, wrong + 1, error);
    }
    return TAUT_OK;
}
