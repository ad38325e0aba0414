#include "scan/select_pass.h"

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
    return (PassNeeds){.keys_only = request->selected == SELECT_KEYS,
                       .state_bytes = request->count ? 256 << 10 : 0};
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

void select_add_numbers(const SelectRequest *request, SelectState *state, const Rows *rows,
                        const double *numbers, const double *weights) {
    RowIndex selected[BATCH_ROWS];
    double picked[BATCH_ROWS];
    double picked_weights[BATCH_ROWS];
    for (size_t r = 0; r < request->count; r++) {
        Histogram *histogram = &state->histograms[r];
        Subset range = subset_between(request->ranges[r].least,
                                      nextafter(request->ranges[r].greatest, INFINITY));
        size_t in_range =
            rows_select(&(Rows){.keys = numbers, .count = rows->count}, range, selected);
        if (in_range == rows->count && request->selected == SELECT_KEYS &&
            subset_is_whole(request->rows)) {
            histogram_add(histogram, numbers, NULL, in_range);
            continue;
        }
        size_t count = 0;
        for (size_t i = 0; i < in_range; i++) {
            picked[count] = numbers[selected[i]];
            picked_weights[count] = weights ? weights[selected[i]] : 1;
            count += subset_has_row(request->rows, rows, selected[i]);
        }
        histogram_add(histogram, picked, picked_weights, count);
    }
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const SelectRequest *request = context->request;
    if (request->selected == SELECT_TARGET)
        select_add_numbers(request, state, rows, rows->values[context->design->dense_count].high,
                           rows->weights.high);
    else
        select_add_numbers(request, state, rows, rows->keys, NULL);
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
    WIRE(wire, request->rows);
    WIRE(wire, request->count);
    WIRE_ARRAY(wire, request->ranges, request->count);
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
