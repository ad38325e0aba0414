#include "scan/worker.h"

/* How many of the design's wants the scan reads. */
static size_t design_request_count(const Scan *scan) {
    if (!scan->design)
        return 0;
    return scan->stage == STAGE_KEYS ? scan->design->key_request_count
                                     : scan->design->program.request_count;
}

taut_status scan_bind(const Scan *scan, const taut_source *source, Arena *arena, BoundScan *bound,
                      taut_error *error) {
    const Design *design = scan->design;
    size_t from_design = design_request_count(scan);
    size_t count = from_design + scan->requests.count;
    ColumnRequest *requests = NEW_RAW(arena, ColumnRequest, count);
    TRY(arena_check(arena, error));
    bool same_table = design && schema_has_same_names(&design->spec.schema, &source->schema);
    for (size_t w = 0; w < count; w++) {
        requests[w] =
            w < from_design ? design->program.requests[w] : scan->requests.items[w - from_design];
        if (w < from_design && !same_table &&
            schema_find(&source->schema, requests[w].name, &requests[w].column, error))
            return source_locate(source, 0, 0, error);
    }
    bool precise =
        scan->precise || scan->requests.precise || (design && design->program.always_precise);
    *bound = (BoundScan){scan, source, {requests, count, precise}};
    return TAUT_OK;
}

static PassContext context_of(const Scan *scan, size_t pass, const States *states,
                              taut_error *error) {
    return (PassContext){scan->design, scan->passes[pass].request, scan->precise, states->arena,
                         error};
}

taut_status states_start(const Scan *scan, Arena *arena, States *states, taut_error *error) {
    *states = (States){
        .arena = arena,
        .states = NEW(arena, void *, scan->pass_count),
        .tally.missing =
            NEW(arena, int64_t, scan->design ? scan->design->program.request_count : 0),
    };
    TRY(arena_check(arena, error));
    for (size_t p = 0; p < scan->pass_count; p++) {
        const PassKind *kind = scan->passes[p].kind;
        PassContext context = context_of(scan, p, states, error);
        states->states[p] = arena_zeroed(arena, 1, kind->state_size);
        TRY(arena_check(arena, error));
        if (kind->start)
            TRY(kind->start(&context, states->states[p]));
    }
    return TAUT_OK;
}

taut_status states_finish(const Scan *scan, States *states, taut_error *error) {
    for (size_t p = 0; p < scan->pass_count; p++) {
        PassContext context = context_of(scan, p, states, error);
        if (scan->passes[p].kind->finish)
            TRY(scan->passes[p].kind->finish(&context, states->states[p]));
    }
    return arena_check(states->arena, error);
}

taut_status states_merge(const Scan *scan, States *total, const States *part, taut_error *error) {
    tally_merge(&total->tally, &part->tally, design_request_count(scan));
    for (size_t p = 0; p < scan->pass_count; p++) {
        PassContext context = context_of(scan, p, total, error);
        TRY(scan->passes[p].kind->merge(&context, total->states[p], part->states[p]));
    }
    return arena_check(total->arena, error);
}

taut_status worker_seek(Worker *worker, const BoundScan *bound, size_t unit, const Position *start,
                        taut_error *error) {
    const SourceKind *kind = bound->source->kind;
    const Scan *scan = bound->scan;
    if (!worker->cursor) {
        RowRecipe recipe = {scan->design, bound->source, bound->requests.items, scan->stage,
                            bound->requests.precise};
        Cursor *cursor = NULL;
        if (scan->design)
            TRY(row_maker_new(&recipe, &worker->arena, &worker->maker, error));
        TRY(kind->open_cursor(bound->source, &bound->requests, &worker->arena, &cursor, error));
        worker->cursor = cursor;
    }
    return kind->seek(worker->cursor, unit, start, error);
}

taut_status worker_read(Worker *worker, const BoundScan *bound, States *states, taut_error *error) {
    const Scan *scan = bound->scan;
    for (;;) {
        Batch batch;
        TRY(bound->source->kind->next(worker->cursor, &batch, error));
        if (batch.rows == 0)
            return TAUT_OK;
        states->tally.read += (int64_t)batch.rows;
        Rows rows = {.batch = &batch, .count = batch.rows};
        if (scan->design)
            TRY(rows_make(worker->maker, &batch, &rows, &states->tally, error));
        for (size_t p = 0; p < scan->pass_count; p++) {
            PassContext context = context_of(scan, p, states, error);
            TRY(scan->passes[p].kind->add(&context, states->states[p], &rows));
        }
    }
}
