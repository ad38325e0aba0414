#include "evaluate/scored_batch.h"

#include "design/clusters.h"
#include "design/reported.h"
#include "kernels/kernels.h"

static size_t series_count(const ScoringRequest *request) {
    return series_of(request->model_count, 0);
}

static size_t fit_count(const ScoringRequest *request) {
    return request->model_count * request->fold_count;
}

static bool is_sliced(const ScoringRequest *request) {
    return !isnan(request->sliced.first);
}

/* Of --by, with one for the rows that lack a level. An earlier scan has usually met them all. */
static size_t levels_known(const Design *design) {
    return design->by ? levels_count(design->by->levels) + 1 : 0;
}

static PassNeeds needs(const Design *design, const void *opaque) {
    const ScoringRequest *request = opaque;
    size_t series = series_count(request);
    PassNeeds needed = {.numbered = request->needs_lines,
                        .state_bytes = series * (series + SLICE_COUNT) * sizeof(double)};
    needed.state_bytes += levels_known(design) * sizeof(Errors);
    for (size_t at = 0; at < fit_count(request); at++)
        needed.precise |= request->fits[at].predictor.linear.precise;
    return needed;
}

static taut_status start(const PassContext *context, void *opaque) {
    const ScoringRequest *request = context->request;
    ScoringState *state = opaque;
    size_t series = series_count(request);
    state->errors = arena_zeroed(context->arena, fit_count(request), sizeof *state->errors);
    state->level_count = levels_known(context->design);
    state->levels = NEW(context->arena, Errors, state->level_count);
    state->each = NEW(context->arena, EachErrors, request->model_count);
    state->worst = NEW(context->arena, WorstRows, request->model_count);
    TRY(matrix_new(context->arena, is_sliced(request) ? SLICE_COUNT : 0, series, false,
                   &state->slices, context->error));
    TRY(matrix_new(context->arena, series, series, false, &state->row_products, context->error));
    return arena_check(context->arena, context->error);
}

/* ---- Adding up the held-out rows ------------------------------------------------------------ */

/* Room for the columns of one model's Misses. */
typedef struct {
    double baseline[BATCH_ROWS], deviations[BATCH_ROWS], targets[BATCH_ROWS];
} MissesRoom;

/* Deviations are from the first fold's baseline, so that the folds can be pooled. */
static Misses find_misses(const Scorer *scorer, size_t model, MissesRoom *room) {
    const ScoringRequest *request = scorer->request;
    const ScoredBatch *held = scorer->held;
    const ScoredFit *fits = &request->fits[place_of_fit(request, model, 0)];
    const Rows *rows = &scorer->rows[place_of_fit(request, model, 0)];
    const LinearPredictor *linear = &fits->predictor.linear;
    double column[BATCH_ROWS];
    reported_deviations(linear, rows, fits[0].predictor.baseline, column);
    scored_batch_pick(scorer, column, room->deviations);
    scored_batch_pick(scorer, reported_targets(linear, rows, column), room->targets);
    for (size_t fold = 0; fold < request->fold_count; fold++) {
        double step = dd_subtract(fits[fold].predictor.baseline, fits[0].predictor.baseline).high;
        for (size_t i = held->starts[fold]; i < held->starts[fold + 1]; i++)
            room->baseline[i] = room->deviations[i] - step;
        for (size_t i = held->starts[fold]; request->leave_one_out && i < held->starts[fold + 1];
             i++)
            room->baseline[i] /= 1 - row_fitted_weight(rows, held->rows[i]) / fits->total_weight;
    }
    return (Misses){.count = held->count,
                    .weights = held->weights,
                    .weighted = rows->weights.high != NULL,
                    .model = matrix_row(&held->residuals, model).high,
                    .keys = ordered_keys(rows->design, held->keys),
                    .baseline = room->baseline,
                    .deviations = room->deviations,
                    .targets = room->targets,
                    .centre = reported_centre(linear)};
}

static Errors errors_of_unscored(const Scorer *scorer, const Misses *misses, size_t i) {
    const ScoredBatch *held = scorer->held;
    return errors_of_unscored_row(held->reasons[i], held->keys[i],
                                  row_weight(scorer->rows, held->rows[i]), misses->baseline[i]);
}

static void add_fold(const Scorer *scorer, size_t model, size_t fold, const Misses *all) {
    const ScoredBatch *held = scorer->held;
    Errors *total = &scorer->state->errors[place_of_fit(scorer->request, model, fold)][ROLE_TEST];
    size_t from = held->starts[fold];
    size_t to = held->starts[fold + 1];
    for (size_t i = from; held->unscored_count > 0 && i < to; i++) {
        if (held->weights[i] != 0)
            continue;
        Errors unscored = errors_of_unscored(scorer, all, i);
        errors_merge(total, &unscored);
    }
    Misses part = misses_part(all, from, to);
    Errors errors = errors_of(&part);
    uint16_t missed = 0;
    for (size_t i = from; i < to; i++)
        missed += held->outside[model][i];
    errors.covered = errors.rows - missed;
    errors_merge(total, &errors);
}

static Errors errors_of_held_row(const Scorer *scorer, size_t model, const Misses *misses,
                                 size_t i) {
    Errors row =
        misses->weights[i] != 0 ? errors_of_row(misses, i) : errors_of_unscored(scorer, misses, i);
    row.covered = row.rows - scorer->held->outside[model][i];
    return row;
}

static taut_status add_to_each(const PassContext *context, const Scorer *scorer, size_t model,
                               const Misses *misses) {
    const int32_t *codes = scorer->rows[place_of_fit(scorer->request, model, 0)].each;
    for (size_t i = 0; codes && i < misses->count; i++) {
        Errors row = errors_of_held_row(scorer, model, misses, i);
        TRY(each_errors_add(context, &scorer->state->each[model], codes[scorer->held->rows[i]],
                            &row));
    }
    return TAUT_OK;
}

static taut_status add_to_levels(const PassContext *context, const Scorer *scorer,
                                 const Misses *misses) {
    ScoringState *state = scorer->state;
    for (size_t i = 0; i < misses->count; i++) {
        size_t level = (size_t)(scorer->rows->categories[scorer->held->rows[i]] + 1L);
        if (!RESERVE(context->arena, state->levels, state->level_count, level + 1))
            return FAIL_MEMORY(context->error);
        Errors row = errors_of_held_row(scorer, 0, misses, i);
        errors_merge(&state->levels[level], &row);
    }
    return TAUT_OK;
}

static void fill_series(const ScoredBatch *held, size_t series, RowLoss loss,
                        const double *residuals, double ratio) {
    kernels()->summary->losses(loss, residuals, ratio, held->weights, held->count,
                               matrix_row(&held->series, series).high);
}

static void fill_missed(const Scorer *scorer, size_t model, const Misses *misses) {
    const ScoredBatch *held = scorer->held;
    double *out = matrix_row(&held->series, series_of(model, SERIES_MISSED)).high;
    if (isnan(scorer->request->fits[place_of_fit(scorer->request, model, 0)].squared_reach))
        for (size_t i = 0, count = held->count; i < count; i++)
            out[i] = held->weights[i] * misses_above(misses, i);
    else
        for (size_t i = 0, count = held->count; i < count; i++)
            out[i] = held->weights[i] * held->outside[model][i];
}

static void keep_worst_rows(const Scorer *scorer, size_t model) {
    const ScoredBatch *held = scorer->held;
    WorstRows *worst = &scorer->state->worst[model];
    const double *losses = matrix_row(&held->series, series_of(model, SERIES_OWN)).high;
    const double *squares = matrix_row(&held->series, series_of(model, SERIES_SQUARED)).high;
    RowIndex worse[BATCH_ROWS];
    Interval above = {worst_rows_floor(worst), INFINITY, false};
    size_t count = kernels()->algebra->select(losses, above, held->count, worse);
    for (const RowIndex *i = worse; i < worse + count; i++)
        worst_rows_add(worst, (WorstRow){losses[*i], squares[*i],
                                         batch_line(scorer->rows->batch, held->rows[*i])});
}

static taut_status add_model(const PassContext *context, const Scorer *scorer, size_t model) {
    const ScoringRequest *request = scorer->request;
    const ScoredBatch *held = scorer->held;
    MissesRoom room;
    Misses misses = find_misses(scorer, model, &room);
    for (size_t fold = 0; fold < request->fold_count; fold++)
        add_fold(scorer, model, fold, &misses);
    double ratio =
        predictor_scale(&request->fits->predictor) /
        predictor_scale(&request->fits[place_of_fit(scorer->request, model, 0)].predictor);
    fill_series(held, series_of(model, SERIES_SQUARED), MEASURE_RMSE.loss, misses.model, ratio);
    fill_series(held, series_of(model, SERIES_OWN), request->losses[model], misses.model, ratio);
    fill_series(held, series_of(model, SERIES_BASELINE), request->losses[model], misses.baseline,
                ratio);
    fill_series(held, series_of(model, SERIES_RANKED), request->ranking, misses.model, ratio);
    fill_series(held, series_of(model, SERIES_ERROR), (RowLoss){.plain = 1}, misses.model, ratio);
    fill_missed(scorer, model, &misses);
    keep_worst_rows(scorer, model);
    if (model == 0 && scorer->rows->categories)
        TRY(add_to_levels(context, scorer, &misses));
    return add_to_each(context, scorer, model, &misses);
}

static void add_series(const Scorer *scorer) {
    const ScoredBatch *held = scorer->held;
    Matrix series = matrix_part(&held->series, 0, 0, held->series.rows, held->count);
    double *counts = matrix_row(&series, SERIES_ONES).high;
    for (size_t i = 0; i < series.columns; i++)
        counts[i] = held->weights[i] > 0 ? 1 : 0;
    memcpy(matrix_row(&series, SERIES_WEIGHT).high, held->weights, held->count * sizeof(double));
    matrix_add_cross(&scorer->state->row_products, &series, &series, CROSS_LOWER);
    if (is_sliced(scorer->request))
        slices_add(&scorer->state->slices, scorer->request->sliced, held->keys, &series);
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    ScoringState *state = opaque;
    if (!state->batch)
        TRY(scored_batch_new(context, &state->batch));
    Scorer scorer = {context->request, state, rows, state->batch};
    scored_batch_fill(&scorer);
    if (scorer.held->count == 0)
        return TAUT_OK;
    for (size_t model = 0; model < scorer.request->model_count; model++)
        TRY(add_model(context, &scorer, model));
    add_series(&scorer);
    return TAUT_OK;
}

/* ---- Merging and transfer ------------------------------------------------------------------- */

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    const ScoringRequest *request = context->request;
    ScoringState *total = opaque_total;
    const ScoringState *part = opaque_part;
    for (size_t at = 0; at < fit_count(request); at++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            errors_merge(&total->errors[at][role], &part->errors[at][role]);
    if (!RESERVE(context->arena, total->levels, total->level_count, part->level_count))
        return FAIL_MEMORY(context->error);
    for (size_t level = 0; level < part->level_count; level++)
        errors_merge(&total->levels[level], &part->levels[level]);
    for (size_t model = 0; model < request->model_count; model++)
        for (size_t i = 0; i < WORST_ROW_COUNT; i++)
            worst_rows_add(&total->worst[model], part->worst[model].rows[i]);
    for (size_t model = 0; model < request->model_count; model++)
        TRY(each_errors_merge(context, &total->each[model], &part->each[model]));
    total->gap_rows += part->gap_rows;
    total->unshared_rows += part->unshared_rows;
    matrix_add(&total->row_products, &part->row_products);
    matrix_add(&total->slices, &part->slices);
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    ScoringRequest *request = opaque;
    WIRE(wire, request->model_count);
    WIRE(wire, request->fold_count);
    WIRE_ARRAY(wire, request->folds, request->fold_count);
    WIRE_ARRAY(wire, request->losses, request->model_count);
    WIRE(wire, request->ranking);
    WIRE(wire, request->leave_one_out);
    WIRE(wire, request->needs_lines);
    WIRE(wire, request->gap);
    WIRE(wire, request->sliced);
    if (!WIRE_NEW(wire, request->fits, fit_count(request)))
        return;
    for (size_t at = 0; at < fit_count(request); at++) {
        predictor_transfer(wire, &request->fits[at].predictor);
        WIRE(wire, request->fits[at].squared_reach);
        WIRE(wire, request->fits[at].total_weight);
        WIRE(wire, request->fits[at].greatest_fall);
    }
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    ScoringState *state = opaque;
    WIRE_ARRAY(wire, state->errors, fit_count(context->request));
    size_t models = ((const ScoringRequest *)context->request)->model_count;
    WIRE_ARRAY(wire, state->worst, models);
    if (WIRE_NEW(wire, state->each, models))
        for (size_t model = 0; model < models; model++)
            each_errors_transfer(wire, &state->each[model]);
    WIRE(wire, state->gap_rows);
    WIRE(wire, state->unshared_rows);
    WIRE(wire, state->level_count);
    WIRE_ARRAY(wire, state->levels, state->level_count);
    matrix_transfer(wire, &state->row_products);
    matrix_transfer(wire, &state->slices);
}

const PassKind scoring_pass = {
    .name = "scoring",
    .request_size = sizeof(ScoringRequest),
    .state_size = sizeof(ScoringState),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
