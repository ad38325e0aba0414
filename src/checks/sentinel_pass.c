#include "checks/sentinel_pass.h"

#include "kernels/kernels.h"

SentinelRequest sentinel_request(const taut_source *source) {
    enum { THINNEST = 64 };
    /* A table in memory is fitted several times faster than a file, so it affords fewer. */
    int64_t enough_rows = source->unit_rows ? 2000 : 8000;
    return (SentinelRequest){size_min((size_t)(source->row_estimate / enough_rows) + 1, THINNEST)};
}

static bool is_measured(const Program *program, size_t index) {
    const ColumnRequest *request = &program->requests[index];
    return request->form == FORM_NUMBERS && request->type != COLUMN_DATE &&
           (program->uses[index] & (USE_SPLIT | USE_FIT | USE_IMPUTED));
}

static taut_status start(const PassContext *context, void *state) {
    ((SentinelState *)state)->columns =
        NEW(context->arena, Tails, context->design->program.request_count);
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const SentinelRequest *request = context->request;
    const Program *program = &context->design->program;
    SentinelState *state = opaque;
    if (state->batches++ % request->thinning)
        return TAUT_OK;
    double room[BATCH_ROWS];
    const double *usable = rows->all_usable ? NULL : room;
    if (usable)
        rows_weigh(rows, EVERY_ROW, room);
    for (size_t i = 0; i < program->request_count; i++) {
        if (!is_measured(program, i))
            continue;
        const double *values = rows->batch->columns[i].numbers.high;
        Spread spread = kernels()->summary->spread(values, 0, usable, rows->count);
        tails_add(&state->columns[i], values, usable, rows->count, spread);
    }
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    for (size_t i = 0; i < context->design->program.request_count; i++)
        tails_merge(&((SentinelState *)total)->columns[i],
                    &((const SentinelState *)part)->columns[i]);
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *request) {
    WIRE(wire, *(SentinelRequest *)request);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    WIRE_ARRAY(wire, ((SentinelState *)state)->columns, context->design->program.request_count);
}

const PassKind sentinel_pass = {
    .name = "sentinel",
    .request_size = sizeof(SentinelRequest),
    .state_size = sizeof(SentinelState),
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

void check_sentinels(const taut_source *source, const Design *design, const SentinelState *state,
                     Notes *notes) {
    const Program *program = &design->program;
    note_sentinels(source, program->requests, state->columns, program->request_count, notes);
}
