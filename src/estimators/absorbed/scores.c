#include "estimators/absorbed/scores.h"

#include "kernels/kernels.h"

static PassNeeds needs(const Design *design, const void *opaque) {
    const WithinScoresRequest *request = opaque;
    PassNeeds needed = {.precise = request->demeaning.precise};
    for (size_t way = 0; way < design->cluster_count; way++)
        needed.state_grows |= request->factors[way] != NO_INDEX;
    return needed;
}

static taut_status start(const PassContext *context, void *opaque) {
    WithinScores *state = opaque;
    const Demeaning *demeaning = &((const WithinScoresRequest *)context->request)->demeaning;
    size_t count = demeaning->layout.count;
    for (size_t way = 0; way < clustering_count(context->design); way++) {
        state->sums[way].dense =
            (KeyedSums){.arena = context->arena, .width = count, .precise = demeaning->precise};
        state->by_level[way] = level_totals_new(context->arena, demeaning->numbering, count);
    }
    if (context->design->cluster_count > 0)
        return nesting_pass.start(context, &state->nesting);
    return matrix_new(context->arena, count, count, true, &state->products, context->error);
}

static void leave_out_singletons(const WithinScoresRequest *request, const Rows *rows,
                                 Demeaned *batch) {
    Numbering numbering = request->demeaning.numbering;
    for (size_t f = 0; request->set_aside && f < numbering.factor_count; f++) {
        const int32_t *codes = absorbed_levels(rows, f);
        size_t kept = 0;
        for (size_t i = 0; i < batch->rows.count; i++) {
            size_t level = numbering.firsts[f] + (size_t)codes[batch->selected[i]];
            batch->selected[kept] = batch->selected[i];
            kept += level >= numbering.firsts[f + 1] || !request->set_aside[level];
        }
        batch->rows.count = kept;
    }
}

/* They are left in the first rows of the batch's spare matrix. */
static Matrix find_scores(const WithinScoresRequest *request, const Demeaned *batch) {
    const AlgebraKernels *algebra = kernels()->algebra;
    size_t count = request->demeaning.layout.count;
    NumbersOut residuals = matrix_row(&batch->columns, target_column(&request->demeaning));
    for (size_t j = 0; j < count; j++) {
        Summand part = {numbers_of(matrix_row(&batch->columns, FIRST_FEATURE + j)), 0,
                        dd_negate(request->slopes[j])};
        algebra->combine(&part, 1, batch->rows.count, residuals);
    }
    for (size_t i = 0, rows = batch->rows.count; i < rows; i++)
        residuals.high[i] *= request->scale * (batch->weights ? batch->weights[i] : 1);
    for (size_t j = 0; j < count; j++)
        algebra->arithmetic(MULTIPLY, numbers_of(matrix_row(&batch->columns, FIRST_FEATURE + j)),
                            (Numbers){residuals.high, NULL}, batch->rows.count,
                            matrix_row(&batch->spare, j));
    return matrix_part(&batch->spare, 0, 0, count, batch->rows.count);
}

static taut_status add_by_key(KeyedSums *table, const Matrix *scores, const uint64_t *keys,
                              taut_error *error) {
    uint32_t clusters[BATCH_ROWS];
    TRY(keyed_sums_find(table, keys, scores->columns, clusters, error));
    for (size_t i = 0; i < scores->columns; i++) {
        NumbersOut sums = keyed_sums_row(table, clusters[i]);
        for (size_t j = 0; !table->precise && j < scores->rows; j++)
            sums.high[j] += scores->high[j * scores->stride + i];
        for (size_t j = 0; table->precise && j < scores->rows; j++) {
            Dd sum = dd_add((Dd){sums.high[j], sums.low[j]}, matrix_get(scores, j, i));
            sums.high[j] = sum.high;
            sums.low[j] = sum.low;
        }
    }
    return TAUT_OK;
}

static taut_status add_to_clusters(const PassContext *context, WithinScores *state,
                                   const Rows *rows, size_t way, const Matrix *scores) {
    const Demeaned *batch = state->batch;
    int factor = ((const WithinScoresRequest *)context->request)->factors[way];
    if (factor != NO_INDEX) {
        LevelRows levels = {&batch->rows.levels[(size_t)factor * BATCH_ROWS], 1, BATCH_ROWS,
                            batch->rows.count};
        return level_totals_add(&state->by_level[way], levels, &batch->spare, NULL, context->error);
    }
    uint64_t keys[BATCH_ROWS];
    cluster_keys(rows, way, batch->selected, batch->rows.count, keys);
    return add_by_key(&state->sums[way].dense, scores, keys, context->error);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    WithinScores *state = opaque;
    const WithinScoresRequest *request = context->request;
    if (!state->batch)
        TRY(demeaned_new(context, &request->demeaning, &state->batch));
    Demeaned *batch = state->batch;
    batch->rows.count = rows_select(rows, request->demeaning.rows, batch->selected);
    leave_out_singletons(request, rows, batch);
    if (batch->rows.count == 0)
        return TAUT_OK;
    TRY(demean(&request->demeaning, rows, batch, context->error));
    Matrix scores = find_scores(request, batch);
    if (context->design->cluster_count == 0) {
        matrix_add_cross(&state->products, &scores, &scores, CROSS_LOWER);
        return TAUT_OK;
    }
    for (size_t way = 0; way < clustering_count(context->design); way++)
        TRY(add_to_clusters(context, state, rows, way, &scores));
    return nesting_add(context, &state->nesting, rows, batch->selected, batch->rows.count);
}

static taut_status merge(const PassContext *context, void *opaque, const void *other) {
    WithinScores *total = opaque;
    const WithinScores *part = other;
    if (context->design->cluster_count == 0) {
        matrix_add(&total->products, &part->products);
        return TAUT_OK;
    }
    for (size_t way = 0; way < clustering_count(context->design); way++)
        TRY(((const WithinScoresRequest *)context->request)->factors[way] == NO_INDEX
                ? cluster_sums_merge(&total->sums[way], &part->sums[way], context->error)
                : level_totals_merge(&total->by_level[way], &part->by_level[way], context->error));
    return nesting_pass.merge(context, &total->nesting, &part->nesting);
}

static void transfer_request(Wire *wire, void *opaque) {
    WithinScoresRequest *request = opaque;
    demeaning_transfer(wire, &request->demeaning);
    if (wire->failed)
        return;
    WIRE_ARRAY(wire, request->slopes, request->demeaning.layout.count);
    WIRE_ARRAY(wire, request->set_aside, numbering_end(request->demeaning.numbering));
    WIRE(wire, request->scale);
    WIRE(wire, request->factors);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    WithinScores *state = opaque;
    for (size_t way = 0; way < clustering_count(context->design); way++) {
        cluster_sums_transfer(wire, &state->sums[way]);
        level_totals_transfer(wire, &state->by_level[way]);
    }
    if (context->design->cluster_count > 0)
        nesting_pass.transfer_state(wire, context, &state->nesting);
    else
        matrix_transfer(wire, &state->products);
}

const PassKind within_scores_pass = {
    .name = "scores within levels",
    .request_size = sizeof(WithinScoresRequest),
    .state_size = sizeof(WithinScores),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
