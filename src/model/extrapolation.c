#include "model/extrapolation.h"

#include "kernels/kernels.h"

typedef struct {
    int64_t rows;    /* with any value that is far out */
    ValueRange *far; /* of those, for each of the trained ranges */
} RangeState;

/* A value is far out if it is beyond the training range by over half of that range's width. */
static ValueRange near_range(ValueRange trained) {
    double margin = trained.greatest / 2 - trained.least / 2;
    return (ValueRange){trained.least - margin, trained.greatest + margin};
}

static void widen(ValueRange *range, ValueRange by) {
    *range = (ValueRange){fmin(range->least, by.least), fmax(range->greatest, by.greatest)};
}

static size_t range_count(const PassContext *context) {
    return ((const RangeRequest *)context->request)->count;
}

static const Value *value_watched(const Design *design, size_t index) {
    return index < design->value_count
               ? &design->values[index]
               : &design->program.splines[index - design->value_count].argument;
}

static taut_status start(const PassContext *context, void *opaque) {
    RangeState *state = opaque;
    state->far = NEW_RAW(context->arena, ValueRange, range_count(context));
    for (size_t v = 0; state->far && v < range_count(context); v++)
        state->far[v] = NO_RANGE;
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const RangeRequest *request = context->request;
    RangeState *state = opaque;
    bool is_far[BATCH_ROWS] = {0};
    for (size_t v = 0; v < request->count; v++) {
        const double *column =
            v < context->design->value_count
                ? rows->values[v].high
                : rows->machine->slots[value_watched(context->design, v)->slot].high;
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
    for (size_t v = 0; part->rows > 0 && v < range_count(context); v++)
        widen(&total->far[v], part->far[v]);
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    RangeRequest *request = opaque;
    WIRE(wire, request->count);
    WIRE_ARRAY(wire, request->trained, request->count);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    RangeState *state = opaque;
    WIRE(wire, state->rows);
    WIRE_ARRAY(wire, state->far, range_count(context));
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

static bool comes_from_spline(const Program *program, Slot slot) {
    const Step *step = &program->steps[slot];
    return step->operation == OP_SPLINE ||
           (step->operation == OP_MULTIPLY && (program->steps[step->right].operation == OP_SPLINE ||
                                               comes_from_spline(program, step->left)));
}

/* A spline's columns mean nothing to a reader, so its argument is held to its outer knots. */
taut_status range_check_plan(RangeCheck *check, const Layout *layout, View view, Scan *scan,
                             Arena *arena, taut_error *error) {
    const Program *program = &view.design->program;
    size_t count = layout->value_count + program->spline_count;
    ValueRange *trained = NEW(arena, ValueRange, count);
    TRY(arena_check(arena, error));
    *check = (RangeCheck){layout, {trained, count}, {&range_pass, &check->request, .view = view}};
    if (!layout->ranges)
        return TAUT_OK;
    for (size_t v = 0; v < layout->value_count; v++)
        if (!comes_from_spline(program, view.design->values[v].slot))
            trained[v] = layout->ranges[v];
    for (size_t s = 0; s < program->spline_count; s++) {
        const double *knots = layout->learnt->knots + program->splines[s].first_knot;
        trained[layout->value_count + s] = (ValueRange){knots[0], knots[program->splines[s].df]};
    }
    scan_add(scan, &check->pass);
    return TAUT_OK;
}

void range_check_report(const RangeCheck *check, Arena *arena, Notes *notes) {
    enum { MOST_NAMED = 3 };
    const RangeState *state = check->pass.state;
    if (!state || state->rows == 0)
        return;
    const Layout *layout = check->layout;
    Listing values = {.text.arena = arena, .separator = "; ", .most = MOST_NAMED};
    for (size_t v = 0; v < check->request.count; v++) {
        ValueRange far = state->far[v];
        ValueRange trained = check->request.trained[v];
        double scale = v < layout->value_count ? value_scale(layout->scales, v) : 1;
        bool above = far.greatest - trained.greatest > trained.least - far.least;
        if (far.least <= far.greatest)
            listing_add(&values, "%s reaches %.6g, against %.6g to %.6g",
                        value_watched(check->pass.view.design, v)->label,
                        (above ? far.greatest : far.least) / scale, trained.least / scale,
                        trained.greatest / scale);
    }
    notes_add(notes, NOTE_EXTRAPOLATION,
              "%s of %s rows %s far outside what the model was fitted on: %s. Check the units; "
              "nothing shows that the fit holds out there.",
              grouped(state->rows).text, grouped(check->pass.tally.read).text,
              plural(state->rows, "lies", "lie"), listing_end(&values, "more"));
}
