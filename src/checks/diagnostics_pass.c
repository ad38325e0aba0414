#include "checks/diagnostics_pass.h"

#include "checks/autocorrelation.h"

/* Pébay's (2008) update for the higher moments. */
static void merge_shapes(Shape *total, Shape part) {
    Moments a = total->moments;
    Moments b = part.moments;
    double p = a.weight / (a.weight + b.weight);
    double q = b.weight / (a.weight + b.weight);
    double step = b.mean - a.mean;
    double between = step * step * moments_between(a, b);
    total->fourths += part.fourths + between * step * step * (p * p - p * q + q * q) +
                      6 * step * step * (p * p * b.squares + q * q * a.squares) +
                      4 * step * (p * part.cubes - q * total->cubes);
    total->cubes +=
        part.cubes + between * step * (p - q) + 3 * step * (p * b.squares - q * a.squares);
    moments_merge(&total->moments, b);
}

static double distance_to_beat(const ResidualSummary *summary) {
    return summary->influential_count < MOST_INFLUENTIAL
               ? 0
               : summary->influential[MOST_INFLUENTIAL - 1].distance;
}

/* Of rows that tie, the earlier one stays ahead. */
static void offer_row(ResidualSummary *summary, Influence row) {
    if (!(row.distance > distance_to_beat(summary)))
        return;
    summary->influential_count += summary->influential_count < MOST_INFLUENTIAL;
    size_t place = summary->influential_count - 1;
    for (; place > 0 && summary->influential[place - 1].distance < row.distance; place--)
        summary->influential[place] = summary->influential[place - 1];
    summary->influential[place] = row;
}

static void merge_summaries(ResidualSummary *total, const ResidualSummary *part) {
    if (part->shape.moments.weight == 0)
        return;
    if (total->shape.moments.weight == 0) {
        total->first = total->last = part->first;
        total->first_time = total->last_time = part->first_time;
    }
    total->rises += part->rises + (part->first_time > total->last_time);
    total->falls += part->falls + (part->first_time < total->last_time);
    total->last_time = part->last_time;
    total->steps += part->steps + (part->first - total->last) * (part->first - total->last);
    total->last = part->last;
    merge_shapes(&total->shape, part->shape);
    for (size_t i = 0; i < part->influential_count; i++)
        offer_row(total, part->influential[i]);
}

static ResidualSummary summarise(const double *residuals, size_t count) {
    /* About one of their own values, equal residuals have a spread of exactly 0. */
    double sum = 0;
    double steps = 0;
    for (size_t i = 1; i < count; i++) {
        sum += residuals[i] - residuals[0];
        steps += (residuals[i] - residuals[i - 1]) * (residuals[i] - residuals[i - 1]);
    }
    Shape shape = {.moments = {(double)count, residuals[0] + sum / (double)count, 0}};
    for (size_t i = 0; i < count; i++) {
        double deviation = residuals[i] - shape.moments.mean;
        double square = deviation * deviation;
        shape.moments.squares += square;
        shape.cubes += square * deviation;
        shape.fourths += square * square;
    }
    return (ResidualSummary){
        .shape = shape, .first = residuals[0], .last = residuals[count - 1], .steps = steps};
}

/* The usable rows of a batch. */
typedef struct {
    const Rows *rows;
    size_t count;
    RowIndex selected[BATCH_ROWS];
    double standardised[BATCH_ROWS]; /* for each of those selected */
    double residuals[BATCH_ROWS];    /* for each row of the batch, like the next */
    double roots[BATCH_ROWS];        /* of the weights */
} Residuals;

static void follow_times(const double *times, const Residuals *batch, ResidualSummary *summary) {
    summary->first_time = summary->last_time = times[batch->selected[0]];
    for (size_t i = 1; i < batch->count; i++) {
        double time = times[batch->selected[i]];
        summary->rises += time > summary->last_time;
        summary->falls += time < summary->last_time;
        summary->last_time = time;
    }
}

static void find_influential(const PassContext *context, const Residuals *batch,
                             DiagnosticsState *state) {
    ResidualSummary *summary = &state->summary;
    const DiagnosticsRequest *request = context->request;
    const Rows *rows = batch->rows;
    double leverages[BATCH_ROWS];
    leverage_in_room(&state->room, &request->linear, &request->inverse, context->design, rows,
                     leverages);
    for (size_t i = 0; i < batch->count; i++) {
        size_t row = batch->selected[i];
        double hat = leverages[row] * row_weight(rows, row);
        double left_out = batch->standardised[i] / (1 - hat);
        double distance = left_out * left_out * hat;
        if (distance > distance_to_beat(summary) && !leverage_is_total(hat))
            offer_row(summary, (Influence){batch_line(rows->batch, row), distance, hat,
                                           batch->residuals[row]});
    }
}

static taut_status add_excess(const PassContext *context, const Residuals *batch,
                              DiagnosticsState *state) {
    const Layout *layout = &((const DiagnosticsRequest *)context->request)->linear.layout;
    double multipliers[BATCH_ROWS];
    double squares = 0;
    for (size_t i = 0; i < batch->count; i++) {
        double excess = batch->standardised[i] * batch->standardised[i] - 1;
        squares += excess * excess;
        multipliers[batch->selected[i]] = excess * batch->roots[batch->selected[i]];
    }
    state->excess_squares += squares;
    ClusterInput input = {batch->rows, batch->selected, batch->count, NULL, multipliers};
    TRY(cluster_sums_add(&state->excess, layout, context->design, &input, context->error));
    if (layout->intercept && !batch->rows->weights.high)
        return TAUT_OK;
    input.multipliers = batch->roots;
    return cluster_sums_add(&state->ones, layout, context->design, &input, context->error);
}

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const DiagnosticsRequest *request = opaque;
    return (PassNeeds){.precise = request->linear.precise,
                       .numbered = true,
                       .columns = {.items = &request->time, .count = request->time.name != NULL}};
}

static taut_status start(const PassContext *context, void *opaque) {
    const Layout *layout = &((const DiagnosticsRequest *)context->request)->linear.layout;
    DiagnosticsState *state = opaque;
    state->excess = cluster_sums_new(context->arena, layout, context->precise);
    state->ones = cluster_sums_new(context->arena, layout, context->precise);
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const DiagnosticsRequest *request = context->request;
    DiagnosticsState *state = opaque;
    Residuals batch;
    batch.rows = rows;
    batch.count = rows_select(rows, EVERY_ROW, batch.selected);
    if (batch.count == 0)
        return TAUT_OK;
    linear_residuals(&request->linear, context->design, rows, batch.residuals);
    for (size_t i = 0; i < batch.count; i++) {
        size_t row = batch.selected[i];
        batch.roots[row] = sqrt(row_weight(rows, row));
        batch.standardised[i] = batch.residuals[row] * batch.roots[row] * request->scale;
    }
    ResidualSummary summary = summarise(batch.standardised, batch.count);
    if (request->time.name)
        follow_times(context->columns->numbers.high, &batch, &summary);
    merge_summaries(&state->summary, &summary);
    if (!request->inverse.count)
        return TAUT_OK;
    TRY(leverage_room_prepare(context->arena, &request->linear, &request->inverse, &state->room,
                              context->error));
    find_influential(context, &batch, state);
    return add_excess(context, &batch, state);
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    DiagnosticsState *total = opaque_total;
    const DiagnosticsState *part = opaque_part;
    merge_summaries(&total->summary, &part->summary);
    total->excess_squares += part->excess_squares;
    TRY(cluster_sums_merge(&total->excess, &part->excess, context->error));
    return cluster_sums_merge(&total->ones, &part->ones, context->error);
}

static void transfer_request(Wire *wire, void *opaque) {
    DiagnosticsRequest *request = opaque;
    linear_transfer(wire, &request->linear);
    WIRE(wire, request->scale);
    inverse_transfer(wire, &request->inverse);
    time_request_transfer(wire, &request->time);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    (void)context;
    DiagnosticsState *state = opaque;
    WIRE(wire, state->summary);
    WIRE(wire, state->excess_squares);
    cluster_sums_transfer(wire, &state->excess);
    cluster_sums_transfer(wire, &state->ones);
}

const PassKind diagnostics_pass = {
    .name = "diagnostics",
    .request_size = sizeof(DiagnosticsRequest),
    .state_size = sizeof(DiagnosticsState),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
