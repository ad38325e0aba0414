#include "scan/worker.h"

static PassContext context_of(const CombinedScan *scan, const CombinedPass *pass, Arena *arena,
                              taut_error *error) {
    return (PassContext){.design = pass->pass->view.design,
                         .request = pass->pass->request,
                         .precise = pass->needs.precise,
                         .has_low_words = scan->needs.precise,
                         .arena = arena,
                         .error = error};
}

static size_t tallied_requests(const SharedView *shared) {
    return shared->view.design ? shared->view.design->program.request_count : 0;
}

taut_status states_start(const CombinedScan *scan, Arena *arena, States *states,
                         taut_error *error) {
    *states = (States){.arena = arena,
                       .states = NEW(arena, void *, scan->pass_count),
                       .tallies = NEW(arena, Tally, scan->view_count)};
    for (size_t v = 0; states->tallies && v < scan->view_count; v++) {
        const Design *design = scan->views[v].view.design;
        states->tallies[v].missing = NEW(arena, int64_t, tallied_requests(&scan->views[v]));
        if (design && design->spec.impute)
            states->tallies[v].imputed = NEW(arena, int64_t, tallied_requests(&scan->views[v]));
    }
    TRY(arena_check(arena, error));
    for (size_t p = 0; p < scan->pass_count; p++) {
        const PassKind *kind = scan->passes[p].pass->kind;
        PassContext context = context_of(scan, &scan->passes[p], arena, error);
        states->states[p] = arena_zeroed(arena, 1, kind->state_size);
        TRY(arena_check(arena, error));
        if (kind->start)
            TRY(kind->start(&context, states->states[p]));
    }
    return TAUT_OK;
}

taut_status states_finish(const CombinedScan *scan, States *states, taut_error *error) {
    for (size_t p = 0; p < scan->pass_count; p++) {
        const PassKind *kind = scan->passes[p].pass->kind;
        PassContext context = context_of(scan, &scan->passes[p], states->arena, error);
        if (kind->finish)
            TRY(kind->finish(&context, states->states[p]));
    }
    return arena_check(states->arena, error);
}

taut_status states_merge(const CombinedScan *scan, States *total, const States *part,
                         taut_error *error) {
    total->rows += part->rows;
    for (size_t v = 0; v < scan->view_count; v++)
        tally_merge(&total->tallies[v], &part->tallies[v], scan->views[v].request_count);
    for (size_t p = 0; p < scan->pass_count; p++) {
        PassContext context = context_of(scan, &scan->passes[p], total->arena, error);
        const PassKind *kind = scan->passes[p].pass->kind;
        if (kind->merge)
            TRY(kind->merge(&context, total->states[p], part->states[p]));
    }
    return arena_check(total->arena, error);
}

static void transfer_tally(Wire *wire, Tally *tally, size_t request_count) {
    WIRE(wire, tally->read);
    WIRE(wire, tally->excluded);
    WIRE(wire, tally->dropped);
    WIRE(wire, tally->zero_weight);
    WIRE_ARRAY(wire, tally->missing, request_count);
    WIRE_ARRAY(wire, tally->imputed, request_count);
}

taut_status states_transfer(Wire *wire, const CombinedScan *scan, States *states,
                            taut_error *error) {
    WIRE(wire, states->rows);
    if (WIRE_NEW(wire, states->tallies, scan->view_count))
        for (size_t v = 0; v < scan->view_count; v++)
            transfer_tally(wire, &states->tallies[v], tallied_requests(&scan->views[v]));
    if (!WIRE_NEW(wire, states->states, scan->pass_count))
        return wire_check(wire, error);
    for (size_t p = 0; p < scan->pass_count; p++) {
        const PassKind *kind = scan->passes[p].pass->kind;
        PassContext context = context_of(scan, &scan->passes[p], wire->arena, error);
        if (wire_new(wire, &states->states[p], 1, kind->state_size) && kind->transfer_state)
            kind->transfer_state(wire, &context, states->states[p]);
    }
    return wire_check(wire, error);
}

void states_deliver(const CombinedScan *combined, const States *states, Scan *scan) {
    scan->rows = states->rows;
    for (size_t p = 0; p < combined->pass_count; p++) {
        const CombinedPass *pass = &combined->passes[p];
        pass->pass->state = states->states[p];
        pass->pass->tally = states->tallies[pass->views[0]];
        for (size_t i = 1; pass->pass->more_tallies && i < pass->view_count; i++)
            pass->pass->more_tallies[i - 1] = states->tallies[pass->views[i]];
    }
}

/* One thread's room for seeing batches through a view. */
typedef struct Viewer {
    RowMaker *maker;
    Column *columns; /* the view's own, unless they are the batch's first */
    Batch batch;
    Rows rows;
} Viewer;

static taut_status start_worker(Worker *worker, const CombinedScan *scan, taut_error *error) {
    Arena *arena = &worker->arena;
    size_t most_views = 0;
    for (size_t p = 0; p < scan->pass_count; p++)
        most_views = size_max(most_views, scan->passes[p].view_count);
    worker->viewers = NEW(arena, Viewer, scan->view_count);
    worker->seen = NEW_RAW(arena, Rows, most_views);
    TRY(arena_check(arena, error));
    for (size_t v = 0; v < scan->view_count; v++) {
        const SharedView *shared = &scan->views[v];
        RowRecipe recipe = {shared->view, scan->source, shared->requests, shared->stage,
                            scan->requests.precise};
        if (shared->places)
            worker->viewers[v].columns = NEW_RAW(arena, Column, shared->request_count);
        if (shared->view.design)
            TRY(row_maker_new(&recipe, arena, &worker->viewers[v].maker, error));
    }
    Cursor *cursor = NULL;
    TRY(scan->source->kind->open_cursor(scan->source, &scan->requests, arena, &cursor, error));
    worker->cursor = cursor;
    return TAUT_OK;
}

taut_status worker_seek(Worker *worker, const CombinedScan *scan, size_t unit,
                        const Position *start, taut_error *error) {
    if (!worker->cursor)
        TRY(start_worker(worker, scan, error));
    return scan->source->kind->seek(worker->cursor, unit, start, error);
}

static taut_status view_batch(Viewer *viewer, const SharedView *shared, const Batch *batch,
                              Tally *tally, taut_error *error) {
    viewer->batch = *batch;
    if (shared->places) {
        for (size_t r = 0; r < shared->request_count; r++)
            viewer->columns[r] = batch->columns[shared->places[r]];
        viewer->batch.columns = viewer->columns;
    }
    tally->read += (int64_t)batch->rows;
    viewer->rows = (Rows){.batch = &viewer->batch, .count = batch->rows};
    return viewer->maker ? rows_make(viewer->maker, &viewer->batch, &viewer->rows, tally, error)
                         : TAUT_OK;
}

static taut_status add_batch(Worker *worker, const CombinedScan *scan, const Batch *batch,
                             States *states, taut_error *error) {
    states->rows += (int64_t)batch->rows;
    for (size_t v = 0; v < scan->view_count; v++)
        TRY(view_batch(&worker->viewers[v], &scan->views[v], batch, &states->tallies[v], error));
    for (size_t p = 0; p < scan->pass_count; p++) {
        const CombinedPass *pass = &scan->passes[p];
        PassContext context = context_of(scan, pass, states->arena, error);
        if (pass->needs.columns.count)
            context.columns = batch->columns + pass->first_column;
        for (size_t i = 0; i < pass->view_count; i++)
            worker->seen[i] = worker->viewers[pass->views[i]].rows;
        TRY(pass->pass->kind->add(&context, states->states[p], worker->seen));
    }
    return TAUT_OK;
}

taut_status worker_read(Worker *worker, const CombinedScan *scan, States *states,
                        taut_error *error) {
    for (;;) {
        Batch batch;
        TRY(scan->source->kind->next(worker->cursor, &batch, error));
        if (batch.rows == 0)
            return TAUT_OK;
        TRY(add_batch(worker, scan, &batch, states, error));
    }
}
