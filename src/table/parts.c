/* A table whose parts the caller supplies as Arrow batches, whenever a scan asks for them.
 *
 * A unit is a part, and offsets count rows. A cursor holds one Arrow batch at a time, and reads it
 * as a table in memory, so the parts need not store a column in the same way. */
#include "table/memory_source.h"
#include "taut_arrow.h"

typedef struct {
    taut_source head;
    taut_parts table;
    int64_t *starts; /* the rows before each part, and then all of them */
    Place *places;   /* of each part's first row */
} PartsSource;

typedef struct {
    Cursor head;
    const PartsSource *source;
    taut_part_column *columns; /* one for each request */
    ColumnRequests requests;   /* of those columns */
    size_t part;
    struct ArrowArrayStream stream; /* of that part, once a row has been asked for */
    taut_source *held;              /* the stream's latest batch */
    Cursor *inner;                  /* on that, and in its arena */
} PartsCursor;

/* ---- Reading -------------------------------------------------------------------------------- */

static void drop_batch(PartsCursor *cursor) {
    taut_source_free(cursor->held);
    cursor->held = NULL;
    cursor->inner = NULL;
}

static void end_part(void *object) {
    PartsCursor *cursor = object;
    drop_batch(cursor);
    if (cursor->stream.release)
        cursor->stream.release(&cursor->stream);
}

static taut_status open_cursor(const taut_source *source, const ColumnRequests *requests,
                               Arena *arena, Cursor **opened, taut_error *error) {
    PartsCursor *cursor = NEW(arena, PartsCursor, 1);
    taut_part_column *columns = NEW(arena, taut_part_column, requests->count);
    ColumnRequest *items = NEW_COPY(arena, ColumnRequest, requests->items, requests->count);
    if (arena->failed || !arena_defer(arena, end_part, cursor))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < requests->count; i++) {
        columns[i] = (taut_part_column){items[i].column, items[i].local};
        items[i].column = i;
    }
    *cursor = (PartsCursor){.source = (const PartsSource *)source,
                            .columns = columns,
                            .requests = {items, requests->count, requests->precise}};
    *opened = &cursor->head;
    return TAUT_OK;
}

static taut_status seek(Cursor *head, size_t unit, const Position *start, taut_error *error) {
    (void)error;
    PartsCursor *cursor = (PartsCursor *)head;
    end_part(cursor);
    cursor->part = unit;
    head->position = start ? *start : (Position){.line = unit == 0};
    head->position.offset = (uint64_t)cursor->source->starts[unit];
    return TAUT_OK;
}

static int64_t rows_left(const PartsCursor *cursor) {
    return cursor->source->starts[cursor->part + 1] - (int64_t)cursor->head.position.offset;
}

static taut_status take_batch(PartsCursor *cursor, taut_error *error) {
    const taut_parts *table = &cursor->source->table;
    int number = cursor->stream.release ? 0
                                        : table->read(table->context, cursor->part, cursor->columns,
                                                      cursor->requests.count, &cursor->stream);
    if (number)
        return arrow_failure(number, NULL, error);
    TRY(arrow_next_batch(&cursor->stream, &cursor->held, error));
    taut_source *held = cursor->held;
    if (held->schema.count != cursor->requests.count || held->row_estimate == 0 ||
        held->row_estimate > rows_left(cursor))
        return FAIL(error, TAUT_BAD_DATA,
                    "a part does not have the rows and columns that it should");
    /* Its errors then give the place in the file. */
    Place first = cursor->source->places[cursor->part];
    Position start = {.line = first.line + table->parts[cursor->part].rows - rows_left(cursor)};
    held->name = first.name;
    held->unit_rows = (size_t)held->row_estimate;
    for (size_t i = 0; i < held->schema.count; i++)
        held->schema.columns[i].convention =
            cursor->source->head.schema.columns[cursor->columns[i].index].convention;
    TRY(held->kind->open_cursor(held, &cursor->requests, &held->arena, &cursor->inner, error));
    return held->kind->seek(cursor->inner, 0, &start, error);
}

static taut_status next(Cursor *head, Batch *batch, taut_error *error) {
    PartsCursor *cursor = (PartsCursor *)head;
    *batch = (Batch){0};
    if (rows_left(cursor) == 0) {
        end_part(cursor);
        return TAUT_OK;
    }
    if (cursor->inner && cursor->inner->position.row == cursor->held->row_estimate)
        drop_batch(cursor);
    if (!cursor->inner && take_batch(cursor, error) != TAUT_OK) {
        const char *file = cursor->source->places[cursor->part].name;
        if (file)
            error_prefix(error, "%s: ", file);
        return error->status;
    }
    if (cursor->held->kind->next(cursor->inner, batch, error) != TAUT_OK) {
        if (error->column)
            error->column = (int64_t)cursor->columns[error->column - 1].index + 1;
        return error->status;
    }
    int64_t rows = (int64_t)batch->rows;
    batch->first_row = head->position.row;
    batch->first_line = head->position.line;
    head->position.offset += batch->rows;
    head->position = position_advanced(head->position, (Position){.row = rows, .line = rows});
    return TAUT_OK;
}

/* ---- The source ----------------------------------------------------------------------------- */

static Place place(const taut_source *head, int64_t line) {
    const PartsSource *source = (const PartsSource *)head;
    if (line == 0)
        return (Place){head->name, 0};
    size_t part = 0;
    while (part + 1 < head->unit_count && source->starts[part + 1] < line)
        part++;
    Place first = source->places[part];
    return (Place){first.name, first.line + line - 1 - source->starts[part]};
}

static taut_status lay_out(PartsSource *source, const taut_parts *table, taut_error *error) {
    taut_source *head = &source->head;
    Arena *arena = &head->arena;
    size_t count = table->part_count;
    source->table = *table;
    source->table.parts = NEW_COPY(arena, taut_table_part, table->parts, count);
    source->starts = NEW(arena, int64_t, count + 1);
    source->places = NEW(arena, Place, count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < count; i++) {
        const taut_table_part *part = &table->parts[i];
        if (part->rows < 0)
            return FAIL(error, TAUT_BAD_USAGE, "part %zu lacks its length", i + 1);
        Place *first = &source->places[i];
        *first = !part->file ? (Place){NULL, source->starts[i] + 1}
                 : i > 0 && part[-1].file && strcmp(part->file, part[-1].file) == 0
                     ? (Place){first[-1].name, first[-1].line + part[-1].rows}
                     : (Place){arena_string(arena, part->file), 1};
        source->starts[i + 1] = source->starts[i] + part->rows;
    }
    head->cursor_column_bytes = table->column_bytes;
    head->name = table->name ? arena_string(arena, table->name) : NULL;
    head->unit_count = count;
    head->row_estimate = source->starts[count];
    return schema_copy(arena, &table->sample->schema, &head->schema, error);
}

taut_status taut_source_from_parts(const taut_parts *table, taut_source **source,
                                   taut_error *error) {
    static const SourceKind kind = {
        .open_cursor = open_cursor, .seek = seek, .next = next, .place = place};
    *source = NULL;
    if (!table->sample || !table->read || table->part_count == 0)
        return FAIL(error, TAUT_BAD_USAGE, "a table needs a sample, a reader and a part");
    PartsSource *parted = (PartsSource *)source_new(&kind, sizeof *parted);
    if (!parted)
        return FAIL_MEMORY(error);
    taut_status status = lay_out(parted, table, error);
    if (status == TAUT_OK)
        *source = &parted->head;
    else
        taut_source_free(&parted->head);
    return status;
}
