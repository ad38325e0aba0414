/* Checks rows that are labelled as totals against the rows above them. */
#include "csv/csv.h"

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

static taut_status judge_summary(CsvSource *csv, const Summary *summary, const char *where,
                                 Arena *scratch, taut_error *error) {
    ColumnSum *sums = NEW(scratch, ColumnSum, csv->grid.columns);
    if (!sums)
        return FAIL_MEMORY(error);
    size_t stated = 0;
    for (size_t i = 0; i < csv->grid.columns; i++) {
        sums[i].stated = csv->source.schema.columns[i].type == COLUMN_NUMBER &&
                         read_value(csv, i, summary->cells[i], &sums[i].total);
        stated += sums[i].stated;
    }

    bool is_level = false;
    RowReader reader = row_reader(&csv->source, &csv->grid, scratch);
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
        csv->totals_label = arena_string(&csv->source.arena, label);
    } else if (is_level || stated == 0 || !summary->certain || (where && strstr(where, label))) {
        csv->grid.end = summary->end;
    } else {
        error_set(
            error, TAUT_BAD_DATA,
            "this row is labelled \"%s\", but its \"%s\" is %.15g and the rows above add up to "
            "%.15g\n"
            "if it is a summary, delete it or leave it out with --where; if it is data, move it up",
            label, csv->source.schema.columns[wrong].name, sums[wrong].total, sums[wrong].sum);
        return source_locate(&csv->source, reader.next.line, wrong + 1, error);
    }
    return TAUT_OK;
}

/* Once one row has proved to be the totals, those below it cannot be data. */
taut_status csv_judge_summaries(CsvSource *csv, const Summaries *summaries, const char *where,
                                Arena *scratch, taut_error *error) {
    for (size_t i = summaries->count; i-- > 0 && !csv->totals_label;)
        TRY(judge_summary(csv, &summaries->items[i], where, scratch, error));
    return TAUT_OK;
}
