/* Searches the whole file for a cell that settles what its first values left open. */
#include "csv/csv.h"

/* Returns a row's answer, or 0 if it has none. */
typedef int Question(const CsvSource *csv, const RowBlock *block, size_t row, size_t column);

static int mark_in_row(const CsvSource *csv, const RowBlock *block, size_t row, size_t unused) {
    (void)unused;
    for (size_t column = 0; column < csv->grid.columns; column++) {
        if (csv->source.schema.columns[column].type != COLUMN_NUMBER)
            continue;
        MarkEvidence evidence =
            number_examine(field_content(block_field(block, row, column)), &(unsigned){0});
        if (evidence == NEEDS_POINT || evidence == NEEDS_COMMA)
            return evidence == NEEDS_POINT ? '.' : ',';
    }
    return 0;
}

static int order_in_cell(const CsvSource *csv, const RowBlock *block, size_t row, size_t column) {
    DateStyle style =
        date_examine(field_content(block_field(block, row, column)), csv->date_format).style;
    return style == DAY_FIRST || style == MONTH_FIRST ? (int)style : 0;
}

static taut_status seek(const CsvSource *csv, Question *answer_in, size_t column, int *shown,
                        taut_error *error) {
    Arena arena = {0};
    RowReader reader = row_reader(&csv->source, &csv->grid, &arena);
    taut_status status = TAUT_OK;
    for (RowBlock block = {.rows = 1}; block.rows > 0 && !*shown;) {
        status = row_reader_next(&reader, &block, error);
        for (size_t row = 0; row < block.rows && !*shown; row++)
            *shown = answer_in(csv, &block, row, column);
    }
    arena_free(&arena);
    /* A malformed row ends the search, and is left for the pass to report. */
    return status == TAUT_BAD_DATA ? TAUT_OK : status;
}

taut_status csv_seek_mark(const CsvSource *csv, char *mark, taut_error *error) {
    Findings *findings = csv->findings;
    taut_status status = TAUT_OK;
    monitor_enter(&findings->monitor);
    if (!findings->mark_sought && !csv->marks_conflict) {
        int shown = 0;
        status = seek(csv, mark_in_row, 0, &shown, error);
        findings->fresh = true;
        findings->mark = (char)shown;
        findings->mark_sought = status == TAUT_OK;
    }
    *mark = findings->mark;
    monitor_leave(&findings->monitor);
    return status;
}

taut_status csv_seek_order(const CsvSource *csv, size_t column, DateStyle *order,
                           taut_error *error) {
    Findings *findings = csv->findings;
    taut_status status = TAUT_OK;
    monitor_enter(&findings->monitor);
    if (!findings->columns[column].order_sought) {
        int shown = 0;
        status = seek(csv, order_in_cell, column, &shown, error);
        findings->fresh = true;
        findings->columns[column].order = shown ? (DateStyle)shown : EITHER_FIRST;
        findings->columns[column].order_sought = status == TAUT_OK;
    }
    *order = findings->columns[column].order;
    monitor_leave(&findings->monitor);
    return status;
}
