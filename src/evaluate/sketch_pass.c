#include "evaluate/sketch_pass.h"

#include "kernels/kernels.h"

enum { KEPT_AT_EACH_END = 24 };

static double *append_row(const PassContext *context, KeptRows *kept, double rank) {
    size_t width = kept_width(context->design);
    if (!RESERVE(context->arena, kept->fields, kept->capacity, (kept->count + 1) * width))
        return NULL;
    double *row = kept->fields + kept->count++ * width;
    row[KEPT_RANK] = rank;
    return row;
}

/* The one that holds the row out or, failing that, the first that trains on it. */
static size_t fold_of_row(const SketchRequest *request, const Rows *rows, size_t row) {
    size_t chosen = 0;
    for (size_t fold = request->fold_count; fold-- > 0;) {
        if (subset_has_row(request->folds[fold].test, rows, row))
            return fold;
        chosen = subset_has_row(request->folds[fold].train, rows, row) ? fold : chosen;
    }
    return chosen;
}

static void copy_row(const PassContext *context, const Rows *views, size_t row, double *out) {
    if (!out)
        return;
    const Design *design = context->design;
    const Rows *rows = &views[fold_of_row(context->request, views, row)];
    out[KEPT_KEY] = rows->keys[row];
    out += KEPT_VALUES;
    for (size_t v = 0; v < design->value_count; v++)
        *out++ = rows->values[v].high[row];
    for (size_t g = 0; g < design_all_groupings(design); g++)
        *out++ = rows->cells[g][row];
    if (rows->each)
        *out++ = rows->each[row];
    for (size_t s = 0; s < design->program.spline_count; s++)
        *out++ = rows->machine->slots[design->program.splines[s].argument.slot].high[row];
}

/* ---- The sample ----------------------------------------------------------------------------- */

static double next_uniform(SketchState *state) {
    return hash_to_unit(hash_number(0, state->random++));
}

/* The gaps between sampled rows are geometric, so the rows in them cost nothing. */
static double next_gap(SketchState *state, double rate) {
    return rate < 1 ? floor(log1p(-next_uniform(state)) / log1p(-rate)) : 0;
}

static void sample_rows(const PassContext *context, SketchState *state, const Rows *rows) {
    const Design *design = context->design;
    double rate = ((const SketchRequest *)context->request)->rate;
    /* A thread does not know its row numbers, so the unit's own cells seed its draws. */
    if (state->random == 0) {
        const double *target = rows->values[design->dense_count].high;
        for (size_t row = 0; row < rows->count; row++)
            if (!isnan(rows->keys[row]))
                state->random =
                    hash_text(state->random, (Text){(const char *)&target[row], sizeof *target});
        state->skip = next_gap(state, rate);
    }
    while (state->skip < (double)rows->count) {
        size_t row = (size_t)state->skip;
        if (!isnan(rows->keys[row]))
            copy_row(context, rows, row, append_row(context, &state->sample, next_uniform(state)));
        state->skip += 1 + next_gap(state, rate);
    }
    state->skip -= (double)rows->count;
}

static void halve_sample(SketchState *state, size_t width) {
    KeptRows *sample = &state->sample;
    double limit = ldexp(1, -++state->halvings);
    size_t kept = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (sample->fields[i * width + KEPT_RANK] < limit)
            memmove(&sample->fields[kept++ * width], &sample->fields[i * width],
                    width * sizeof(double));
    sample->count = kept;
}

/* ---- The extremes --------------------------------------------------------------------------- */

/* Where a row of this rank belongs among the highest, or NULL if it does not. */
static double *place_among_highest(const PassContext *context, KeptRows *kept, double rank) {
    if (kept->count < KEPT_AT_EACH_END)
        return append_row(context, kept, rank);
    size_t width = kept_width(context->design);
    double *lowest = kept->fields;
    for (size_t i = 1; i < kept->count; i++)
        if (kept->fields[i * width + KEPT_RANK] < lowest[KEPT_RANK])
            lowest = &kept->fields[i * width];
    if (rank <= lowest[KEPT_RANK])
        return NULL;
    lowest[KEPT_RANK] = rank;
    return lowest;
}

/* A batch puts forward one row for each end. */
static void offer_extremes(const PassContext *context, const Rows *rows, const double *column,
                           KeptRows ends[2]) {
    double usable[BATCH_ROWS];
    if (!rows->all_usable) {
        for (size_t row = 0; row < rows->count; row++)
            usable[row] = isnan(rows->keys[row]) ? NAN : column[row];
        column = usable;
    }
    Spread bounds = kernels()->summary->spread(column, 0, NULL, rows->count);
    for (size_t end = 0; end < 2 && bounds.count > 0; end++) {
        double value = end ? bounds.greatest : bounds.least;
        double *room = place_among_highest(context, &ends[end], end ? value : -value);
        size_t row = 0;
        while (room && column[row] != value)
            row++;
        copy_row(context, rows, row, room);
    }
}

/* ---- The pass ------------------------------------------------------------------------------- */

void sketch_follow_folds(Pass *pass, const Fold *folds) {
    SketchRequest *request = (SketchRequest *)pass->request;
    request->folds = folds;
    request->fold_count = 1 + pass->more_view_count;
}

static PassNeeds needs(const Design *design, const void *request) {
    (void)design;
    return (PassNeeds){.precise = ((const SketchRequest *)request)->pilot.precise};
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const SketchRequest *request = context->request;
    SketchState *state = opaque;
    sample_rows(context, state, rows);
    offer_extremes(context, rows, rows->values[context->design->dense_count].high,
                   &state->extremes[TARGET_ENDS]);
    if (request->feature != NO_INDEX)
        offer_extremes(context, rows, rows->values[request->feature].high,
                       &state->extremes[FEATURE_ENDS]);
    if (request->has_pilot) {
        double residuals[BATCH_ROWS];
        linear_residuals(&request->pilot, context->design, rows, residuals);
        offer_extremes(context, rows, residuals, &state->extremes[RESIDUAL_ENDS]);
    }
    return arena_check(context->arena, context->error);
}

static void merge_sample(const PassContext *context, SketchState *total, const SketchState *part) {
    size_t width = kept_width(context->design);
    while (total->halvings < part->halvings)
        halve_sample(total, width);
    for (size_t i = 0; i < part->sample.count; i++) {
        const double *row = &part->sample.fields[i * width];
        double *room = row[KEPT_RANK] < ldexp(1, -total->halvings)
                           ? append_row(context, &total->sample, row[KEPT_RANK])
                           : NULL;
        if (room)
            memcpy(room, row, width * sizeof *row);
        if (total->sample.count > ((const SketchRequest *)context->request)->most_rows)
            halve_sample(total, width);
    }
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    size_t width = kept_width(context->design);
    merge_sample(context, total, part);
    for (size_t end = 0; end < EXTREME_ENDS; end++) {
        const KeptRows *offered = &((const SketchState *)part)->extremes[end];
        for (size_t i = 0; i < offered->count; i++) {
            const double *row = &offered->fields[i * width];
            double *room = place_among_highest(context, &((SketchState *)total)->extremes[end],
                                               row[KEPT_RANK]);
            if (room)
                memcpy(room, row, width * sizeof *row);
        }
    }
    return arena_check(context->arena, context->error);
}

static void transfer_request(Wire *wire, void *opaque) {
    SketchRequest *request = opaque;
    WIRE(wire, request->rate);
    WIRE(wire, request->most_rows);
    WIRE(wire, request->feature);
    WIRE(wire, request->fold_count);
    WIRE_ARRAY(wire, request->folds, request->fold_count);
    WIRE(wire, request->has_pilot);
    if (request->has_pilot)
        linear_transfer(wire, &request->pilot);
}

static void transfer_rows(Wire *wire, const Design *design, KeptRows *kept) {
    WIRE(wire, kept->count);
    WIRE_ARRAY(wire, kept->fields, kept->count * kept_width(design));
    if (wire->reading)
        kept->capacity = kept->count * kept_width(design);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    SketchState *state = opaque;
    WIRE(wire, state->halvings);
    transfer_rows(wire, context->design, &state->sample);
    for (size_t end = 0; end < EXTREME_ENDS; end++)
        transfer_rows(wire, context->design, &state->extremes[end]);
}

const PassKind sketch_pass = {
    .name = "sketch",
    .request_size = sizeof(SketchRequest),
    .state_size = sizeof(SketchState),
    .needs = needs,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
