#include "table/thinned.h"

/* Its offsets count units. */
typedef struct {
    Cursor head;
    const ThinnedSource *thinned;
    Cursor *inner;
    size_t unit;
    size_t rows_given; /* of that unit */
} ThinnedCursor;

static taut_status prepare(taut_source *source, const ColumnRequests *requests, taut_error *error) {
    taut_source *whole = ((ThinnedSource *)source)->whole;
    return whole->kind->prepare ? whole->kind->prepare(whole, requests, error) : TAUT_OK;
}

static taut_status open_cursor(const taut_source *source, const ColumnRequests *requests,
                               Arena *arena, Cursor **opened, taut_error *error) {
    ThinnedCursor *cursor = NEW(arena, ThinnedCursor, 1);
    TRY(arena_check(arena, error));
    cursor->thinned = (const ThinnedSource *)source;
    *opened = &cursor->head;
    const taut_source *whole = cursor->thinned->whole;
    return whole->kind->open_cursor(whole, requests, arena, &cursor->inner, error);
}

static taut_status seek(Cursor *head, size_t unit, const Position *start, taut_error *error) {
    ThinnedCursor *cursor = (ThinnedCursor *)head;
    const ThinnedSource *thinned = cursor->thinned;
    head->position = start ? *start : (Position){.offset = unit};
    cursor->unit = unit;
    cursor->rows_given = 0;
    return thinned->whole->kind->seek(cursor->inner, unit, &thinned->starts[unit], error);
}

static taut_status next(Cursor *head, Batch *batch, taut_error *error) {
    ThinnedCursor *cursor = (ThinnedCursor *)head;
    *batch = (Batch){0};
    if (cursor->rows_given < cursor->thinned->rows_wanted)
        TRY(cursor->thinned->whole->kind->next(cursor->inner, batch, error));
    cursor->rows_given += batch->rows;
    batch->first_row = head->position.row;
    head->position.row += (int64_t)batch->rows;
    head->position.offset = cursor->unit + (batch->rows == 0);
    return TAUT_OK;
}

ThinnedSource source_thinned(taut_source *whole, const Position *starts, size_t thinning) {
    static const SourceKind kind = {
        .prepare = prepare, .open_cursor = open_cursor, .seek = seek, .next = next};
    taut_source head = {.kind = &kind,
                        .name = whole->name,
                        .schema = whole->schema,
                        .unit_count = whole->unit_count,
                        .row_estimate = whole->row_estimate / (int64_t)thinning};
    return (ThinnedSource){head, whole, starts, (size_t)head.row_estimate / head.unit_count + 1};
}

ThinnedSource source_head(taut_source *whole, const Position *starts, size_t rows) {
    ThinnedSource first = source_thinned(whole, starts, 1);
    first.head.unit_count = 1;
    first.head.row_estimate = (int64_t)rows;
    first.rows_wanted = rows;
    return first;
}
