#include "model/extrapolation.h"

#include "kernels/kernels.h"

typedef struct {
    int64_t rows;    /* with any value that is far out */
    ValueRange *far; /* for each value: of those */
} RangeState;

/* A value is far out if it is beyond the training range by over half of that range's width. */
static ValueRange near_range(ValueRange trained) {
    double margin = trained.greatest / 2 - trained.least / 2;
    return (ValueRange){trained.least - margin, trained.greatest + margin};
}

static void widen(ValueRange *range, ValueRange by) {
    *range = (ValueRange){fmin(range->least, by.least), fmax(range->greatest, by.greatest)};
}

static taut_status start(const PassContext *context, void *opaque) {
    RangeState *state = opaque;
    state->far = NEW_RAW(context->arena, ValueRange, context->design->value_count);
    for (size_t v = 0; state->far && v < context->design->value_count; v++)
        state->far[v] = NO_RANGE;
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const RangeRequest *request = context->request;
    RangeState *state = opaque;
    bool is_far[BATCH_ROWS] = {0};
    for (size_t v = 0; v < request->value_count; v++) {
        const double *column = rows->values[v].high;
        ValueRange near = near_range(request->trained[v]);
        ValueRange seen = near;
        if (v == context->design->dense_count || near.least == near.greatest)
            continue;
        kernels()->algebra->widen_range(column, rows->count, &seen, 0, NULL);
        if (seen.least == near.least && seen.greatest == near.greatest)
            continue;
        for (size_t row = 0; row < rows->count; row++) {
            if (isnan(rows->keys[row]) || !isfinite(column[row]) ||
                (column[row] >= near.least && column[row] <= near.greatest))
                continue;
            widen(&state->far[v], (ValueRange){column[row], column[row]});
            state->rows += !is_far[row];
            is_far[row] = true;
        }
    }
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    RangeState *total = opaque_total;
    const RangeState *part = opaque_part;
    total->rows += part->rows;
    for (size_t v = 0; part->rows > 0 && v < context->design->value_count; v++)
        widen(&total->far[v], part->far[v]);
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    RangeRequest *request = opaque;
    WIRE(wire, request->value_count);
    WIRE_ARRAY(wire, request->trained, request->value_count);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    RangeState *state = opaque;
    WIRE(wire, state->rows);
    WIRE_ARRAY(wire, state->far, context->design->value_count);
}

const PassKind range_pass = {
    .name = "ranges",
    .request_size = sizeof(RangeRequest),
    .state_size = sizeof(RangeState),
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

void range_check_plan(RangeCheck *check, const Layout *layout, View view, Scan *scan) {
    *check = (RangeCheck){layout,
                          {layout->ranges, layout->value_count},
                          {&range_pass, &check->request, .view = view}};
    if (layout->ranges)
        scan_add(scan, &check->pass);
}

void range_check_report(const RangeCheck *check, Arena *arena, Notes *notes) {
    enum { MOST_NAMED = 3 };
    const RangeState *state = check->pass.state;
    if (!state || state->rows == 0)
        return;
    const Layout *layout = check->layout;
    Listing values = {.text.arena = arena, .separator = "; ", .most = MOST_NAMED};
    for (size_t v = 0; v < layout->value_count; v++) {
        ValueRange far = state->far[v];
        ValueRange trained = layout->ranges[v];
        double scale = value_scale(layout->scales, v);
        bool above = far.greatest - trained.greatest > trained.least - far.least;
        if (far.least <= far.greatest)
            listing_add(&values, "%s reaches %.6g, against %.6g to %.6g",
                        check->pass.view.design->values[v].label,
                        (above ? far.greatest : far.least) / scale, trained.least / scale,
                        trained.greatest / scale);
    }
    notes_add(notes, NOTE_EXTRAPOLATION,
              "%s of %s rows %s far outside what the model was fitted on: %s. Check the units; "
              "nothing shows that the fit holds out there.",
              grouped(state->rows).text, grouped(check->pass.tally.read).text,
              plural(state->rows, "lies", "lie"), listing_end(&values, "more"));
}
