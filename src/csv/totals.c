/* Checks rows that are labelled as totals against the rows above them. */
#include "csv/prescan.h"
#include "csv/shape.h"

typedef struct {
    double sum, magnitude;
    int64_t count;
    bool fractions;
    bool has_label; /* the summary's */
} ColumnSum;

typedef struct {
    const CsvSource *csv;
    const Summary *summary;
    double *totals; /* as the summary states them, or NaN */
    ColumnSum *sums;
} Audit;

/* NaN if it is not a number. */
static double read_value(const CsvSource *csv, size_t column, Text text) {
    char mark = csv->notations[column].mark;
    Dd number;
    return number_read(text, mark ? mark : '.', &number) || number_read(text, ',', &number)
               ? number.high
               : NAN;
}

/* Half a unit in the last place that `value` shows. */
static double rounding_of(double value) {
    double unit = 1;
    while (unit > 1e-9 && fabs(value / unit - rint(value / unit)) > 1e-6)
        unit /= 10;
    return unit / 2;
}

/* Spreadsheets add up what cells hold, and save what they show. Rates are averaged. */
static bool adds_up(const ColumnSum *column, double total) {
    double rounding = column->fractions ? rounding_of(total) : 0;
    double slack =
        1e-9 * column->magnitude + fmin(rounding, 0.05) * 2 * sqrt((double)column->count);
    return fabs(column->sum - total) <= slack + rounding ||
           fabs(column->sum / (double)column->count - total) <=
               fmin(rounding_of(total), 0.05) + 1e-9 * fabs(total);
}

static void add_values(ColumnSum *sum, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        sum->sum += values[i];
        sum->magnitude += fabs(values[i]);
        sum->fractions = sum->fractions || values[i] != rint(values[i]);
        sum->count++;
    }
}

static ColumnSum sum_column(const CsvSource *csv, const RowBlock *block, size_t column) {
    ColumnSum sum = {0};
    NumberShape shape = BARE_NUMBERS;
    expect_notation(&shape, &csv->notations[column]);
    for (size_t row = 0; row < block->rows; row += TILE_FIELDS) {
        Fields fields = block_tile(block, column, row);
        double values[TILE_FIELDS];
        for (uint64_t left = shape_convert(&shape, &fields, values, NULL); left; left &= left - 1) {
            size_t i = (size_t)__builtin_ctzll(left);
            values[i] = read_value(csv, column, field_content(fields_at(&fields, i)));
        }
        add_values(&sum, values, fields.count);
    }
    return sum;
}

static bool has_label(const RowBlock *block, const Summary *summary) {
    size_t column = summary->label_column;
    for (size_t row = 0; row < block->rows; row++)
        if (text_equal(field_content(block_field(block, row, column)), summary->cells[column]))
            return true;
    return false;
}

/* Keeps a ColumnSum for each column. */
static void sum_block(const void *context, const RowReader *reader, const RowBlock *block,
                      Buffer *kept) {
    const Audit *audit = context;
    for (size_t column = 0; column < reader->grid->columns; column++) {
        ColumnSum sum =
            isnan(audit->totals[column]) ? (ColumnSum){0} : sum_column(audit->csv, block, column);
        sum.has_label = column == audit->summary->label_column && has_label(block, audit->summary);
        buffer_append(kept, &sum, sizeof sum);
    }
}

static taut_status add_sums(void *context, const Buffer *kept, bool *enough, taut_error *error) {
    (void)error;
    const Audit *audit = context;
    const ColumnSum *parts = (const ColumnSum *)kept->bytes;
    for (size_t i = 0; i < kept->length / sizeof *parts; i++) {
        ColumnSum *sum = &audit->sums[i % audit->csv->grid.columns];
        sum->sum += parts[i].sum;
        sum->magnitude += parts[i].magnitude;
        sum->count += parts[i].count;
        sum->fractions |= parts[i].fractions;
        sum->has_label |= parts[i].has_label;
        *enough |= sum->has_label;
    }
    return TAUT_OK;
}

static taut_status judge_summary(CsvSource *csv, const Summary *summary, const char *where,
                                 Arena *scratch, taut_error *error) {
    double *totals = NEW(scratch, double, csv->grid.columns);
    ColumnSum *sums = NEW(scratch, ColumnSum, csv->grid.columns);
    if (!totals || !sums)
        return FAIL_MEMORY(error);
    size_t stated = 0;
    for (size_t i = 0; i < csv->grid.columns; i++) {
        bool numeric = csv->source.schema.columns[i].type == COLUMN_NUMBER;
        totals[i] = numeric ? read_value(csv, i, summary->cells[i]) : NAN;
        stated += isnan(totals[i]) ? 0 : 1;
    }

    Audit audit = {csv, summary, totals, sums};
    RowReader reader = row_reader(&csv->source, &csv->grid, scratch);
    TRY(prescan_rows(&(Prescan){&audit, sum_block, add_sums, csv->threads}, &reader, error));
    bool is_level = sums[summary->label_column].has_label;
    size_t wrong = 0;
    while (wrong < csv->grid.columns &&
           (isnan(totals[wrong]) || adds_up(&sums[wrong], totals[wrong])))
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
            label, csv->source.schema.columns[wrong].name, totals[wrong], sums[wrong].sum);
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
