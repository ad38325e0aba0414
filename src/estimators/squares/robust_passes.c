#include "estimators/squares/robust_passes.h"

#include "scan/sums.h"

/* What each row's x is multiplied by to make its score. */
static void find_multipliers(const PassContext *context, const Rows *rows, double *out) {
    const ScoresRequest *request = context->request;
    linear_residuals(&request->linear, context->design, rows, out);
    for (size_t row = 0; row < rows->count; row++)
        out[row] *= request->scale;
    for (size_t row = 0; rows->weights.high && row < rows->count; row++)
        out[row] *= rows->weights.high[row];
}

static void transfer_request(Wire *wire, void *opaque) {
    ScoresRequest *request = opaque;
    linear_transfer(wire, &request->linear);
    WIRE(wire, request->rows);
    WIRE(wire, request->scale);
    inverse_transfer(wire, &request->inverse);
    WIRE(wire, request->expected_rows);
}

/* ---- Products: a Gram state whose weights are the squared multipliers ----------------------- */

/* Weights double the stage of the fit's own sums. */
static PassNeeds products_needs(const Design *design, const void *opaque) {
    const ScoresRequest *request = opaque;
    return (PassNeeds){.precise = request->linear.precise,
                       .numbered = request->inverse.count > 0,
                       .state_bytes = 3 * sums_part_bytes(design)};
}

static const GramShape *products_shape(const PassContext *context, Arena *arena) {
    const ScoresRequest *request = context->request;
    GramShape *shape = sums_shape(context->design, context->precise, request->expected_rows, arena);
    if (shape)
        shape->weighted = true;
    return shape;
}

static taut_status start_products(const PassContext *context, void *opaque) {
    ScoreProducts *state = opaque;
    const GramShape *shape = products_shape(context, context->arena);
    state->cell_counts = NEW(context->arena, size_t, context->design->grouping_count);
    TRY(arena_check(context->arena, context->error));
    return gram_init(&state->gram, shape, context->arena, context->error);
}

/* Turns each residual into the one that its row would have if it were left out of the fit. */
static void leave_out(const PassContext *context, ScoreProducts *state, const Rows *rows,
                      double *multipliers) {
    const ScoresRequest *request = context->request;
    double weights[BATCH_ROWS];
    double leverages[BATCH_ROWS];
    rows_weigh(rows, request->rows, weights);
    leverage_in_room(&state->room, &request->linear, &request->inverse, context->design, rows,
                     leverages);
    for (size_t row = 0; row < rows->count; row++) {
        double hat = weights[row] * leverages[row];
        bool pinned = leverage_is_total(hat);
        if (pinned && state->pinned++ == 0)
            state->pinned_line = batch_line(rows->batch, row);
        multipliers[row] = pinned ? 0 : multipliers[row] / (1 - hat);
    }
}

static taut_status add_products(const PassContext *context, void *opaque, const Rows *rows) {
    const ScoresRequest *request = context->request;
    const Design *design = context->design;
    ScoreProducts *state = opaque;
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, request->rows, selected);
    if (count == 0)
        return TAUT_OK;
    double weights[BATCH_ROWS];
    find_multipliers(context, rows, weights);
    if (request->inverse.count) {
        TRY(leverage_room_prepare(context->arena, &request->linear, &request->inverse, &state->room,
                                  context->error));
        leave_out(context, state, rows, weights);
    }
    for (size_t row = 0; row < rows->count; row++)
        weights[row] *= weights[row];

    for (size_t g = 0; g < design->grouping_count; g++)
        state->cell_counts[g] = levels_count(design->groupings[g].cells);
    TRY(gram_reserve(&state->gram, state->cell_counts, context->error));
    GramInput input = {.values = rows->values, .cells = rows->cells, .weights = {weights, NULL}};
    return gram_add(&state->gram, &input, count == rows->count ? NULL : selected, count,
                    context->error);
}

static taut_status finish_products(const PassContext *context, void *state) {
    (void)context;
    gram_finish(&((ScoreProducts *)state)->gram);
    return TAUT_OK;
}

static taut_status merge_products(const PassContext *context, void *opaque_total,
                                  const void *opaque_part) {
    ScoreProducts *total = opaque_total;
    const ScoreProducts *part = opaque_part;
    if (total->pinned == 0)
        total->pinned_line = part->pinned_line;
    total->pinned += part->pinned;
    return gram_merge(&total->gram, &part->gram, context->error);
}

static void transfer_products(Wire *wire, const PassContext *context, void *opaque) {
    ScoreProducts *state = opaque;
    WIRE(wire, state->pinned);
    WIRE(wire, state->pinned_line);
    const GramShape *shape =
        wire->reading ? products_shape(context, wire->arena) : state->gram.shape;
    wire->failed |= !shape;
    if (shape)
        gram_transfer(wire, shape, &state->gram);
}

const PassKind score_products_pass = {
    .name = "score products",
    .request_size = sizeof(ScoresRequest),
    .state_size = sizeof(ScoreProducts),
    .needs = products_needs,
    .start = start_products,
    .add = add_products,
    .finish = finish_products,
    .merge = merge_products,
    .transfer_request = transfer_request,
    .transfer_state = transfer_products,
};

/* ---- Sums by cluster ------------------------------------------------------------------------ */

static PassNeeds clusters_needs(const Design *design, const void *opaque) {
    enum { GUESSED_CLUSTERS = 256 };
    const LinearPredictor *linear = &((const ScoresRequest *)opaque)->linear;
    return (PassNeeds){.precise = linear->precise,
                       .state_bytes = clustering_count(design) * GUESSED_CLUSTERS *
                                      linear->layout.count * sizeof(double)};
}

static taut_status start_clusters(const PassContext *context, void *state) {
    const ScoresRequest *request = context->request;
    ClusterSums *sums = state;
    for (size_t way = 0; way < clustering_count(context->design); way++)
        sums[way] = cluster_sums_new(context->arena, &request->linear.layout, context->precise);
    return TAUT_OK;
}

static taut_status add_clusters(const PassContext *context, void *state, const Rows *rows) {
    const ScoresRequest *request = context->request;
    ClusterSums *sums = state;
    RowIndex selected[BATCH_ROWS];
    uint64_t keys[BATCH_ROWS];
    double multipliers[BATCH_ROWS];
    size_t count = rows_select(rows, request->rows, selected);
    find_multipliers(context, rows, multipliers);
    ClusterInput input = {rows, selected, count, keys, multipliers};
    for (size_t way = 0; way < clustering_count(context->design); way++) {
        cluster_keys(rows, way, selected, count, keys);
        TRY(cluster_sums_add(&sums[way], &request->linear.layout, context->design, &input,
                             context->error));
    }
    return TAUT_OK;
}

static taut_status finish_clusters(const PassContext *context, void *state) {
    for (size_t way = 0; way < clustering_count(context->design); way++)
        TRY(cluster_sums_finish((ClusterSums *)state + way, context->error));
    return TAUT_OK;
}

static taut_status merge_clusters(const PassContext *context, void *total, const void *part) {
    for (size_t way = 0; way < clustering_count(context->design); way++)
        TRY(cluster_sums_merge((ClusterSums *)total + way, (const ClusterSums *)part + way,
                               context->error));
    return TAUT_OK;
}

static void transfer_clusters(Wire *wire, const PassContext *context, void *state) {
    for (size_t way = 0; way < clustering_count(context->design); way++)
        cluster_sums_transfer(wire, (ClusterSums *)state + way);
}

const PassKind cluster_scores_pass = {
    .name = "cluster scores",
    .request_size = sizeof(ScoresRequest),
    .state_size = MOST_CLUSTERINGS * sizeof(ClusterSums),
    .needs = clusters_needs,
    .start = start_clusters,
    .add = add_clusters,
    .finish = finish_clusters,
    .merge = merge_clusters,
    .transfer_request = transfer_request,
    .transfer_state = transfer_clusters,
};
