#include "remote/outline.h"

#include "evaluate/text_dates.h"
#include "scan/executor.h"

static void sample_add(ColumnEvidence *column, LevelKey key) {
    if (column->sample_count < SAMPLE_VALUES)
        column->sample[column->sample_count++] = key;
}

static taut_status sample_text(taut_source *partition, size_t index, Arena *arena,
                               ColumnEvidence *column, taut_error *error) {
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
    int64_t rows = counting.rows;
    *outline = (Outline){
        .partition_rows = NEW_COPY(arena, int64_t, &rows, 1),
        .partition_count = 1,
        .partition_capacity = 1,
        .schema = partition->schema,
        .columns = NEW(arena, ColumnEvidence, partition->schema.count),
        .fingerprints = NEW(arena, Fingerprint, partition->schema.count),
    };
    TRY(arena_check(arena, error));
    for (size_t c = 0; c < outline->schema.count; c++) {
        ColumnInfo *info = &outline->schema.columns[c];
        TRY(fingerprint_column(partition, c, &outline->fingerprints[c], error));
        if (info->type != COLUMN_EMPTY)
            outline->columns[c].rows = rows < SAMPLE_VALUES ? rows : SAMPLE_VALUES;
        if (info->type != COLUMN_TEXT)
            continue;
        TRY(sample_text(partition, c, arena, &outline->columns[c], error));
        TRY(holds_text_dates(partition, c, arena, &info->dates_as_text, error));
    }
    return TAUT_OK;
}

static taut_status merge_column(Outline *total, const Outline *part, size_t index, Arena *arena,
                                taut_error *error) {
    ColumnEvidence *column = &total->columns[index];
    const ColumnEvidence *later = &part->columns[index];
    if (later->rows > column->rows) {
        column->rows = later->rows;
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
    size_t width = total->schema.count;
    size_t count = total->partition_count + part->partition_count;
    if (!RESERVE(arena, total->partition_rows, total->partition_capacity, count) ||
        !RESERVE(arena, total->fingerprints, total->fingerprint_capacity, count * width))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < part->partition_count * width; i++)
        total->fingerprints[total->partition_count * width + i] = part->fingerprints[i];
    for (size_t i = 0; i < part->partition_count; i++)
        total->partition_rows[total->partition_count++] = part->partition_rows[i];
    for (size_t c = 0; c < total->schema.count; c++)
        TRY(merge_column(total, part, c, arena, error));
    return TAUT_OK;
}

static bool is_mostly_empty(const Outline *outline, size_t column) {
    int64_t excess = 0;
    for (size_t p = 0; p < outline->partition_count; p++)
        excess += 2 * outline->fingerprints[p * outline->schema.count + column].missing -
                  outline->partition_rows[p];
    return excess > 0;
}

taut_status outline_conclude(Outline *outline, Arena *arena, taut_error *error) {
    for (size_t c = 0; c < outline->schema.count; c++) {
        const ColumnEvidence *column = &outline->columns[c];
        LevelCache distinct = {.arena = arena};
        int32_t code = 0;
        for (size_t i = 0; i < column->sample_count; i++)
            if (!level_cache_find(&distinct, column->sample[i], &code))
                TRY(level_cache_add(&distinct, column->sample[i], 0, error));
        ColumnInfo *info = &outline->schema.columns[c];
        info->mostly_empty = is_mostly_empty(outline, c);
        info->identifies_rows = info->type == COLUMN_TEXT &&
                                sample_identifies_rows(column->sample_count, distinct.count);
    }
    return TAUT_OK;
}

taut_status outline_fingerprints(const Outline *outline, const char **columns, Arena *arena,
                                 Fingerprints *expected, taut_error *error) {
    *expected = (Fingerprints){.columns = columns,
                               .partitions = NEW(arena, Fingerprint, outline->partition_count),
                               .partition_count = outline->partition_count};
    TRY(arena_check(arena, error));
    for (; columns[expected->column_count]; expected->column_count++) {
        size_t c = 0;
        TRY(schema_find(&outline->schema, columns[expected->column_count], &c, error));
        /* A model may spell the name in another letter case than the table does. */
        columns[expected->column_count] = outline->schema.columns[c].name;
        for (size_t p = 0; p < outline->partition_count; p++)
            fingerprint_add(&expected->partitions[p],
                            outline->fingerprints[p * outline->schema.count + c]);
    }
    return TAUT_OK;
}

void outline_transfer(Wire *wire, Outline *outline) {
    WIRE(wire, outline->partition_count);
    WIRE_ARRAY(wire, outline->partition_rows, outline->partition_count);
    outline->partition_capacity = outline->partition_count;
    schema_transfer(wire, &outline->schema);
    outline->fingerprint_capacity = outline->partition_count * outline->schema.count;
    WIRE_ARRAY(wire, outline->fingerprints, outline->fingerprint_capacity);
    if (!WIRE_NEW(wire, outline->columns, outline->schema.count))
        return;
    for (size_t c = 0; c < outline->schema.count; c++) {
        ColumnEvidence *column = &outline->columns[c];
        WIRE(wire, column->rows);
        WIRE(wire, column->sample_count);
        WIRE_ARRAY(wire, column->sample, column->sample_count);
    }
}
