#include "scan/select_pass.h"

#include "kernels/kernels.h"

/* An overview has to summarise every number, so it soon turns to bins. A later pass sees few, and
 * if it can keep them all, it is the last. */
static size_t most_kept(const SelectRequest *request) {
    enum { IN_AN_OVERVIEW = 4096, IN_ALL = 1 << 16 };
    size_t share = select_is_overview(request) ? 0 : IN_ALL / request->count;
    return share > IN_AN_OVERVIEW ? share : IN_AN_OVERVIEW;
}

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const SelectRequest *request = opaque;
    size_t binned = select_is_overview(request) ? request->count : size_min(request->count, 1);
    return (PassNeeds){.keys_only = request->selected == SELECT_KEYS,
                       .state_bytes = binned * (256 << 10)};
}

static taut_status start(const PassContext *context, void *state) {
    const SelectRequest *request = context->request;
    /* Keys often start at 0, whose neighbourhood would otherwise take nearly all the bins. */
    double offset = request->selected == SELECT_KEYS && select_is_overview(request) ? 1 : 0;
    Histogram *histograms = NEW(context->arena, Histogram, request->count);
    for (size_t r = 0; histograms && r < request->count; r++)
        histograms[r] =
            (Histogram){.arena = context->arena, .most_kept = most_kept(request), .offset = offset};
    ((SelectState *)state)->histograms = histograms;
    return arena_check(context->arena, context->error);
}

static const double *numbers_selected(Selected selected, const Probe *probe, const Rows *rows) {
    if (selected == SELECT_KEYS)
        return rows->keys;
    if (selected == SELECT_TARGET)
        return rows->values[rows->design->dense_count].high;
    return rows->machine->slots[rows->design->program.splines[probe->spline].argument.slot].high;
}

void select_add_rows(const SelectRequest *request, SelectState *state, const Rows *rows) {
    const double *weights = request->selected == SELECT_TARGET ? rows->weights.high : NULL;
    RowIndex within[BATCH_ROWS];
    double picked[BATCH_ROWS];
    double picked_weights[BATCH_ROWS];
    for (size_t p = 0; p < request->count; p++) {
        const Probe *probe = &request->probes[p];
        const double *numbers = numbers_selected(request->selected, probe, rows);
        Interval range = {probe->least, nextafter(probe->greatest, INFINITY), false};
        size_t found = kernels()->algebra->select(numbers, range, rows->count, within);
        if (found == rows->count && request->selected == SELECT_KEYS &&
            subset_is_whole(probe->rows)) {
            histogram_add(&state->histograms[p], numbers, NULL, found);
            continue;
        }
        size_t count = 0;
        for (const RowIndex *row = within; row < within + found; row++) {
            picked[count] = numbers[*row];
            picked_weights[count] = weights ? weights[*row] : 1;
            count += subset_has_row(probe->rows, rows, *row);
        }
        histogram_add(&state->histograms[p], picked, picked_weights, count);
    }
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    select_add_rows(context->request, state, rows);
    return arena_check(context->arena, context->error);
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    const SelectRequest *request = context->request;
    for (size_t r = 0; r < request->count; r++)
        histogram_merge(&((SelectState *)total)->histograms[r],
                        &((const SelectState *)part)->histograms[r]);
    return arena_check(context->arena, context->error);
}

static void transfer_request(Wire *wire, void *opaque) {
    SelectRequest *request = opaque;
    WIRE(wire, request->selected);
    WIRE(wire, request->count);
    WIRE_ARRAY(wire, request->probes, request->count);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    const SelectRequest *request = context->request;
    SelectState *state = opaque;
    if (WIRE_NEW(wire, state->histograms, request->count))
        for (size_t r = 0; r < request->count; r++)
            histogram_transfer(wire, &state->histograms[r]);
}

const PassKind select_pass = {
    .name = "select",
    .request_size = sizeof(SelectRequest),
    .state_size = sizeof(SelectState),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
