#include "evaluate/text_dates.h"

#include "table/written_date.h"

taut_status holds_text_dates(const taut_source *source, size_t column, Arena *scratch, bool *holds,
                             taut_error *error) {
    const char *name = source->schema.columns[column].name;
    ColumnRequest request = {
        .name = name, .column = column, .type = COLUMN_TEXT, .form = FORM_CELLS};
    ColumnRequests requests = {.items = &request, .count = 1};
    Cursor *cursor = NULL;
    TRY(source->kind->open_cursor(source, &requests, scratch, &cursor, error));
    TRY(source->kind->seek(cursor, 0, NULL, error));
    enum { ENOUGH_VALUES = 20 };
    size_t values = 0;
    size_t dates = 0;
    Batch batch;
    do {
        TRY(source->kind->next(cursor, &batch, error));
        for (size_t row = 0; row < batch.rows && values < ENOUGH_VALUES; row++) {
            Text cell = batch.columns->texts[row];
            if (cell.length == 0)
                continue;
            WrittenDate date = date_examine(cell, NULL);
            values++;
            dates += date.style != NOT_A_DATE && !date.season;
        }
    } while (batch.rows > 0 && values < ENOUGH_VALUES);
    *holds = 2 * dates > values;
    return TAUT_OK;
}

static taut_status check_column(const taut_source *source, size_t column, Arena *scratch,
                                taut_error *error) {
    const ColumnInfo *info = &source->schema.columns[column];
    bool holds = info->dates_as_text;
    if (source->kind->open_cursor)
        TRY(holds_text_dates(source, column, scratch, &holds, error));
    if (!holds)
        return TAUT_OK;
    return FAIL(error, TAUT_BAD_DATA,
                "column \"%s\" holds dates as text, so it cannot put the rows in order of time\n"
                "convert it to dates, as pandas.to_datetime does, or ask for a random split",
                info->name);
}

taut_status refuse_text_dates(const taut_source *source, const char *name, taut_error *error) {
    if (source->fact_count > 0)
        return TAUT_OK;
    Arena scratch = {0};
    taut_status status = TAUT_OK;
    for (size_t c = 0; status == TAUT_OK && c < source->schema.count; c++) {
        const ColumnInfo *column = &source->schema.columns[c];
        if (column->type == COLUMN_TEXT && (!name || strcmp(name, column->name) == 0))
            status = check_column(source, c, &scratch, error);
    }
    arena_free(&scratch);
    return status;
}
