#include "table/glimpse.h"

/* Its offsets count units. */
typedef struct {
    Cursor head;
    const Glimpse *glimpse;
    Cursor *inner;
    size_t unit;
    size_t rows_given; /* of that unit */
} GlimpseCursor;

static taut_status prepare(taut_source *source, const Wants *wants, taut_error *error) {
    taut_source *whole = ((Glimpse *)source)->whole;
    return whole->kind->prepare ? whole->kind->prepare(whole, wants, error) : TAUT_OK;
}

static taut_status open_cursor(const taut_source *source, const Wants *wants, Arena *arena,
                               Cursor **opened, taut_error *error) {
    GlimpseCursor *cursor = NEW(arena, GlimpseCursor, 1);
    TRY(arena_check(arena, error));
    cursor->glimpse = (const Glimpse *)source;
    *opened = &cursor->head;
    const taut_source *whole = cursor->glimpse->whole;
    return whole->kind->open_cursor(whole, wants, arena, &cursor->inner, error);
}

static taut_status seek(Cursor *head, size_t unit, const Position *start, taut_error *error) {
    GlimpseCursor *cursor = (GlimpseCursor *)head;
    const Glimpse *glimpse = cursor->glimpse;
    head->position = start ? *start : (Position){.offset = unit};
    cursor->unit = unit;
    cursor->rows_given = 0;
    return glimpse->whole->kind->seek(cursor->inner, unit, &glimpse->starts[unit], error);
}

static taut_status next(Cursor *head, Batch *batch, taut_error *error) {
    GlimpseCursor *cursor = (GlimpseCursor *)head;
    *batch = (Batch){0};
    if (cursor->rows_given < cursor->glimpse->rows_wanted)
        TRY(cursor->glimpse->whole->kind->next(cursor->inner, batch, error));
    cursor->rows_given += batch->rows;
    batch->first_row = head->position.row;
    head->position.row += (int64_t)batch->rows;
    head->position.offset = cursor->unit + (batch->rows == 0);
    return TAUT_OK;
}

Glimpse glimpse_of(taut_source *whole, const Position *starts, size_t thinning) {
    static const SourceKind kind = {
        .prepare = prepare, .open_cursor = open_cursor, .seek = seek, .next = next};
    taut_source head = {.kind = &kind,
                        .name = whole->name,
                        .schema = whole->schema,
                        .unit_count = whole->unit_count,
                        .row_estimate = whole->row_estimate / (int64_t)thinning};
    return (Glimpse){head, whole, starts, (size_t)head.row_estimate / head.unit_count + 1};
}
