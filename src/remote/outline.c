#include "remote/outline.h"

#include "evaluate/text_dates.h"
#include "scan/executor.h"

static void sample_add(ColumnSurvey *column, LevelKey key) {
    if (column->sample_count < SAMPLE_VALUES)
        column->sample[column->sample_count++] = key;
}

static taut_status sample_text(taut_source *partition, size_t index, Arena *arena,
                               ColumnSurvey *column, taut_error *error) {
    const SourceKind *kind = partition->kind;
    ColumnRequest request = {.name = partition->schema.columns[index].name,
                             .column = index,
                             .type = COLUMN_TEXT,
                             .form = FORM_CELLS};
    ColumnRequests requests = {.items = &request, .count = 1};
    Cursor *cursor = NULL;
    column->sample = NEW_RAW(arena, LevelKey, SAMPLE_VALUES);
    TRY(arena_check(arena, error));
    if (kind->prepare)
        TRY(kind->prepare(partition, &requests, error));
    TRY(kind->open_cursor(partition, &requests, arena, &cursor, error));
    TRY(kind->seek(cursor, 0, NULL, error));
    Batch batch;
    do {
        TRY(kind->next(cursor, &batch, error));
        for (size_t row = 0; row < batch.rows; row++)
            if (batch.columns->texts[row].length > 0)
                sample_add(column, level_key(batch.columns->texts[row]));
    } while (batch.rows > 0 && column->sample_count < SAMPLE_VALUES);
    return TAUT_OK;
}

taut_status outline_partition(taut_source *partition, const taut_options *options, Arena *arena,
                              Outline *outline, taut_error *error) {
    Executor executor = {.source = partition, .options = options, .arena = arena, .error = error};
    Scan counting = {0};
    TRY(executor_run(&executor, &counting, arena));
    int64_t rows = counting.tally.read;
    *outline = (Outline){
        .partition_rows = NEW_COPY(arena, int64_t, &rows, 1),
        .partition_count = 1,
        .partition_capacity = 1,
        .schema = partition->schema,
        .columns = NEW(arena, ColumnSurvey, partition->schema.count),
    };
    TRY(arena_check(arena, error));
    for (size_t c = 0; c < outline->schema.count; c++) {
        ColumnInfo *info = &outline->schema.columns[c];
        if (info->type != COLUMN_EMPTY)
            outline->columns[c].evidence = rows < SAMPLE_VALUES ? rows : SAMPLE_VALUES;
        if (info->type != COLUMN_TEXT)
            continue;
        TRY(sample_text(partition, c, arena, &outline->columns[c], error));
        TRY(holds_text_dates(partition, c, arena, &info->dates_as_text, error));
    }
    return TAUT_OK;
}

static taut_status merge_column(Outline *total, const Outline *part, size_t index, Arena *arena,
                                taut_error *error) {
    ColumnSurvey *column = &total->columns[index];
    const ColumnSurvey *later = &part->columns[index];
    if (later->evidence > column->evidence) {
        column->evidence = later->evidence;
        total->schema.columns[index] = part->schema.columns[index];
    }
    size_t capacity = column->sample_count;
    if (capacity < SAMPLE_VALUES &&
        !RESERVE(arena, column->sample, capacity, column->sample_count + later->sample_count))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < later->sample_count; i++)
        sample_add(column, later->sample[i]);
    return TAUT_OK;
}

taut_status outline_merge(Outline *total, const Outline *part, Arena *arena, taut_error *error) {
    if (total->partition_count == 0) {
        *total = *part;
        return TAUT_OK;
    }
    if (!schema_has_same_names(&total->schema, &part->schema))
        return FAIL(error, TAUT_BAD_DATA,
                    "the partitions do not all have the same columns, in the same order");
    if (!RESERVE(arena, total->partition_rows, total->partition_capacity,
                 total->partition_count + part->partition_count))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < part->partition_count; i++)
        total->partition_rows[total->partition_count++] = part->partition_rows[i];
    for (size_t c = 0; c < total->schema.count; c++)
        TRY(merge_column(total, part, c, arena, error));
    return TAUT_OK;
}

taut_status outline_conclude(Outline *outline, Arena *arena, taut_error *error) {
    for (size_t c = 0; c < outline->schema.count; c++) {
        const ColumnSurvey *column = &outline->columns[c];
        LevelCache distinct = {.arena = arena};
        int32_t code = 0;
        for (size_t i = 0; i < column->sample_count; i++)
            if (!level_cache_find(&distinct, column->sample[i], &code))
                TRY(level_cache_add(&distinct, column->sample[i], 0, error));
        ColumnInfo *info = &outline->schema.columns[c];
        info->identifies_rows = info->type == COLUMN_TEXT &&
                                sample_identifies_rows(column->sample_count, distinct.count);
    }
    return TAUT_OK;
}

void outline_transfer(Wire *wire, Outline *outline) {
    WIRE(wire, outline->partition_count);
    WIRE_ARRAY(wire, outline->partition_rows, outline->partition_count);
    outline->partition_capacity = outline->partition_count;
    schema_transfer(wire, &outline->schema);
    if (!WIRE_NEW(wire, outline->columns, outline->schema.count))
        return;
    for (size_t c = 0; c < outline->schema.count; c++) {
        ColumnSurvey *column = &outline->columns[c];
        WIRE(wire, column->evidence);
        WIRE(wire, column->sample_count);
        WIRE_ARRAY(wire, column->sample, column->sample_count);
    }
}
