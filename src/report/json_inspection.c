/* A table's description as JSON. */
#include "jobs/inspect.h"
#include "report/json.h"

static void put_levels(JsonWriter *json, const ColumnSummary *column) {
    write_flag(json, "identifies_rows", column->info.identifies_rows);
    if (column->too_many_levels)
        write_null(json, "level_count");
    else
        write_count(json, "level_count", (int64_t)column->level_count);
    JSON_OBJECTS (json, "levels", i, column->commonest_count) {
        put_text(json, "level", column->commonest[i].label);
        write_count(json, "rows", column->commonest[i].rows);
    }
}

static void put_column(JsonWriter *json, const ColumnSummary *column, bool has_target) {
    ColumnType type = column->info.type;
    put_text(json, "name", column->info.name);
    put_text(json, "type", summary_type_name(column));
    put_text(json, "notation", column->info.notation);
    write_count(json, "missing", column->missing);
    put_text(json, "problem", column->problem);
    put_text(json, "hint", column->remedy);
    if (type == COLUMN_TEXT)
        put_levels(json, column);
    if (type != COLUMN_NUMBER && type != COLUMN_DATE)
        return;
    put_key(json, "min", column->least, type == COLUMN_DATE);
    put_key(json, "max", column->greatest, type == COLUMN_DATE);
    if (type == COLUMN_NUMBER) {
        write_number(json, "mean", column->mean);
        write_number(json, "sd", column->sd);
    }
    if (has_target)
        write_number(json, "correlation", column->correlation);
}

void put_inspection(JsonWriter *json, const taut_result *result) {
    const Inspection *inspection = result->inspection;
    JSON_OBJECT (json, "dialect")
        for (size_t i = 0; i < inspection->fact_count; i++)
            put_text(json, inspection->facts[i].name, inspection->facts[i].value);
    put_text(json, "target", result->target);
    JSON_OBJECTS (json, "columns", i, inspection->column_count)
        put_column(json, &inspection->columns[i], result->target != NULL);
}
