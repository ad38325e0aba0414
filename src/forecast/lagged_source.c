/* A source that has another's columns, and the lags as well. Those are looked up by row number.
 * It also marks the rows that a forecast is to predict. */
#include "forecast/lags.h"

typedef struct {
    taut_source head;
    taut_source *inner;
    const Lags *lags;
    size_t first_row; /* in the history */
} LaggedSource;

typedef struct {
    Cursor head;
    const LaggedSource *source;
    const ColumnRequests *requests;
    ColumnRequests plain; /* those that are not lags */
    Cursor *inner;
    Column *columns;
    const Lag **lags; /* for each request; NULL if it is plain */
} LaggedCursor;

static taut_status list_plain(const ColumnRequests *requests, Arena *arena, ColumnRequests *plain,
                              taut_error *error) {
    ColumnRequest *items = NEW_RAW(arena, ColumnRequest, requests->count);
    TRY(arena_check(arena, error));
    *plain = *requests;
    plain->items = items;
    plain->count = 0;
    for (size_t r = 0; r < requests->count; r++)
        if (!requests->items[r].looks_back)
            items[plain->count++] = requests->items[r];
    return TAUT_OK;
}

typedef taut_status SourceStep(taut_source *source, const ColumnRequests *requests,
                               taut_error *error);

static taut_status pass_on(LaggedSource *source, SourceStep *step, const ColumnRequests *requests,
                           taut_error *error) {
    Arena scratch = {0};
    ColumnRequests plain;
    taut_status status = list_plain(requests, &scratch, &plain, error);
    if (status == TAUT_OK && step)
        status = step(source->inner, &plain, error);
    arena_free(&scratch);
    return status;
}

static taut_status prepare(taut_source *head, const ColumnRequests *requests, taut_error *error) {
    LaggedSource *source = (LaggedSource *)head;
    return pass_on(source, source->inner->kind->prepare, requests, error);
}

static taut_status conclude(taut_source *head, const ColumnRequests *requests, taut_error *error) {
    LaggedSource *source = (LaggedSource *)head;
    return pass_on(source, source->inner->kind->conclude, requests, error);
}

static taut_status open_cursor(const taut_source *head, const ColumnRequests *requests,
                               Arena *arena, Cursor **opened, taut_error *error) {
    LaggedCursor *cursor = NEW(arena, LaggedCursor, 1);
    if (!cursor)
        return FAIL_MEMORY(error);
    *cursor = (LaggedCursor){.source = (const LaggedSource *)head,
                             .requests = requests,
                             .columns = NEW(arena, Column, requests->count),
                             .lags = NEW(arena, const Lag *, requests->count)};
    TRY(list_plain(requests, arena, &cursor->plain, error));
    for (size_t r = 0; r < requests->count; r++) {
        if (!requests->items[r].looks_back)
            continue;
        cursor->lags[r] = lag_named(cursor->source->lags, requests->items[r].name);
        cursor->columns[r].numbers.high = NEW_RAW(arena, double, BATCH_ROWS);
    }
    TRY(arena_check(arena, error));
    *opened = &cursor->head;
    const taut_source *inner = cursor->source->inner;
    return inner->kind->open_cursor(inner, &cursor->plain, arena, &cursor->inner, error);
}

static taut_status seek(Cursor *head, size_t unit, const Position *start, taut_error *error) {
    LaggedCursor *cursor = (LaggedCursor *)head;
    TRY(cursor->source->inner->kind->seek(cursor->inner, unit, start, error));
    head->position = cursor->inner->position;
    return TAUT_OK;
}

static void look_up(const Lags *lags, const Lag *lag, size_t variant, RowsRead rows, double *out) {
    const History *history = &lags->history;
    const double *guessed = variant > 0 && lag->guessed ? lag->guessed[variant - 1] : NULL;
    for (size_t i = 0, row = rows.first_row; i < rows.count; i++, row++) {
        size_t position = history->positions[row];
        size_t end = guessed ? end_index_of_row(history, &lags->ends, row) : NO_POSITION;
        if (end == NO_POSITION && position != NO_POSITION)
            position = lag_source(history, lag, history->series[row], position);
        out[i] = end != NO_POSITION        ? guessed[end]
                 : position != NO_POSITION ? lag->track->values[position]
                                           : NAN;
    }
}

static taut_status next(Cursor *head, Batch *batch, taut_error *error) {
    LaggedCursor *cursor = (LaggedCursor *)head;
    const LaggedSource *source = cursor->source;
    TRY(source->inner->kind->next(cursor->inner, batch, error));
    head->position = cursor->inner->position;
    RowsRead rows = {source->first_row + (size_t)batch->first_row, .count = batch->rows};
    if (rows.first_row + rows.count > source->lags->history.part_starts[MOST_PARTS])
        return FAIL(error, TAUT_BAD_DATA, "the rows changed while they were being read");
    for (size_t r = 0, plain = 0; batch->rows > 0 && r < cursor->requests->count; r++) {
        if (cursor->lags[r])
            look_up(source->lags, cursor->lags[r], cursor->requests->items[r].variant, rows,
                    (double *)cursor->columns[r].numbers.high);
        else
            cursor->columns[r] = batch->columns[plain++];
    }
    const History *history = &source->lags->history;
    if (history->to_come && rows.first_row < history->part_starts[1])
        batch->to_come = history->to_come + rows.first_row;
    batch->columns = cursor->columns;
    return TAUT_OK;
}

static void add_notes(const taut_source *head, Notes *notes) {
    const taut_source *inner = ((const LaggedSource *)head)->inner;
    if (inner->kind->add_notes)
        inner->kind->add_notes(inner, notes);
}

static Place place(const taut_source *head, int64_t line) {
    return source_place(((const LaggedSource *)head)->inner, line);
}

taut_status lags_wrap_source(const Lags *lags, size_t part) {
    static const SourceKind kind = {.prepare = prepare,
                                    .open_cursor = open_cursor,
                                    .seek = seek,
                                    .next = next,
                                    .conclude = conclude,
                                    .add_notes = add_notes,
                                    .place = place};
    const Job *job = lags->history.job;
    Executor *executor = lags->history.parts[part];
    taut_source *inner = executor->source;
    if (inner->kind == &kind)
        inner = ((LaggedSource *)inner)->inner;
    LaggedSource lagged = {*inner, inner, lags, lags->history.part_starts[part]};
    lagged.head.kind = &kind;
    lagged.head.arena = (Arena){0};
    LaggedSource *source = NEW_COPY(job->scratch, LaggedSource, &lagged, 1);
    if (!source)
        return FAIL_MEMORY(job->error);
    executor->source = &source->head;
    return TAUT_OK;
}
