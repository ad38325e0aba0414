/* Every fit is applied to the whole batch, which is cheaper than picking its rows out. The held-out
 * rows' errors are then gathered fold by fold, and all further work is done once for each. */
#include "evaluate/scoring.h"

#include "design/leverage.h"
#include "kernels/kernels.h"

/* A batch's held-out rows. Matrices have a column for each. */
typedef struct HeldOut {
    size_t count;
    size_t starts[MOST_FOLDS + 1];
    RowIndex rows[2 * BATCH_ROWS]; /* rows_select writes past what it selects */
    double keys[BATCH_ROWS];
    double weights[BATCH_ROWS];  /* 0 for a row that is not scored */
    Matrix residuals;            /* a row for each model */
    bool (*outside)[BATCH_ROWS]; /* for each model: scored, and beyond its prediction interval */
    Matrix series;
    Entry *entries;
    double leverages[BATCH_ROWS]; /* of the batch's rows */
    const ScoredFit *leveraged;   /* whose they are, or NULL */
} HeldOut;

typedef struct {
    const ScoringRequest *request;
    ScoringState *state;
    const Rows *rows; /* for each fit */
    HeldOut *held;
} Scorer;

static size_t series_count(const ScoringRequest *request) {
    return series_of(request->model_count, 0);
}

static size_t fit_count(const ScoringRequest *request) {
    return request->model_count * request->fold_count;
}

static bool is_sliced(const ScoringRequest *request) {
    return !isnan(request->sliced.first);
}

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const ScoringRequest *request = opaque;
    size_t series = series_count(request);
    PassNeeds needed = {.state_bytes = series * (series + SLICE_COUNT) * sizeof(double)};
    for (size_t at = 0; at < fit_count(request); at++)
        needed.precise |= request->fits[at].predictor.linear.precise;
    return needed;
}

static size_t place_of_fit(const Scorer *scorer, size_t model, size_t fold) {
    return model * scorer->request->fold_count + fold;
}

double residual_left_out(double residual, double hat) {
    return leverage_is_total(hat) ? NAN : residual / (1 - hat);
}

static taut_status start(const PassContext *context, void *opaque) {
    const ScoringRequest *request = context->request;
    ScoringState *state = opaque;
    size_t series = series_count(request);
    state->errors = arena_zeroed(context->arena, fit_count(request), sizeof *state->errors);
    TRY(matrix_new(context->arena, is_sliced(request) ? SLICE_COUNT : 0, series, false,
                   &state->slices, context->error));
    TRY(matrix_new(context->arena, series, series, false, &state->row_products, context->error));
    return arena_check(context->arena, context->error);
}

static taut_status make_scratch(const PassContext *context, ScoringState *state) {
    const ScoringRequest *request = context->request;
    Arena *arena = context->arena;
    HeldOut *held = state->held_out = NEW(arena, HeldOut, 1);
    if (!held)
        return FAIL_MEMORY(context->error);
    size_t entries = 0;
    for (size_t at = 0; at < fit_count(request); at++)
        entries =
            size_max(entries, layout_most_entries(&request->fits[at].predictor.linear.layout));
    held->entries = NEW(arena, Entry, entries);
    size_t models = request->model_count;
    TRY(matrix_new_raw(arena, models, BATCH_ROWS, false, &held->residuals, context->error));
    held->outside = arena_raw(arena, models, sizeof *held->outside);
    TRY(matrix_new_raw(arena, series_count(request), BATCH_ROWS, false, &held->series,
                       context->error));
    return arena_check(arena, context->error);
}

static void pick(const HeldOut *held, size_t from, size_t to, const double *column, double *out) {
    for (size_t i = from; i < to; i++)
        out[i] = column[held->rows[i]];
}

/* The first model's rows, but for those that another lacks a cell of. */
static Rows rows_in_common(const Scorer *scorer, double keys[BATCH_ROWS]) {
    Rows common = *scorer->rows;
    for (size_t model = 1; model < scorer->request->model_count; model++) {
        const Rows *rows = &scorer->rows[place_of_fit(scorer, model, 0)];
        if (rows->all_usable)
            continue;
        for (size_t row = 0; row < rows->count; row++)
            keys[row] = isnan(rows->keys[row]) ? NAN : common.keys[row];
        common.keys = keys;
    }
    return common;
}

static void list_held_out(const Scorer *scorer) {
    double keys[BATCH_ROWS];
    const Rows common = rows_in_common(scorer, keys);
    const Rows *rows = &common;
    HeldOut *held = scorer->held;
    if (!interval_is_empty(scorer->request->gap))
        scorer->state->gap_rows +=
            (int64_t)rows_select(rows, (Subset){.keys = scorer->request->gap}, held->rows);
    held->count = 0;
    held->leveraged = NULL;
    for (size_t fold = 0; fold < scorer->request->fold_count; fold++) {
        held->count +=
            rows_select(rows, scorer->request->folds[fold].test, held->rows + held->count);
        held->starts[fold + 1] = held->count;
    }
    pick(held, 0, held->count, rows->keys, held->keys);
    if (rows->weights.high)
        pick(held, 0, held->count, rows->weights.high, held->weights);
    for (size_t i = 0; !rows->weights.high && i < held->count; i++)
        held->weights[i] = 1;
    memset(held->outside, false, scorer->request->model_count * sizeof *held->outside);
}

/* ---- Applying the fits ---------------------------------------------------------------------- */

/* No entry of a covariance exceeds the root of the two variances, so this bounds x' C x. */
static double most_leverage(const Inverse *inverse, const Entry *entries, size_t count) {
    double root = 0;
    for (const Entry *entry = entries; entry < entries + count; entry++)
        root += fabs(entry->value.high) *
                sqrt(inverse_entry(inverse, entry->column, entry->column).high);
    return root * root;
}

/* Few rows ask, so one at a time is far cheaper than a batch under every fold, and in a long table
 * a bound answers nearly all. Only a fit that needs double-double takes the whole batch's, once. */
static bool leverage_is_below(const Scorer *scorer, size_t at, size_t row, double limit) {
    const ScoredFit *fit = &scorer->request->fits[at];
    const Predictor *predictor = &fit->predictor;
    const Rows *rows = &scorer->rows[at];
    HeldOut *held = scorer->held;
    if (!predictor->linear.precise) {
        size_t count = 0;
        layout_row(&predictor->linear.layout, rows->design, rows, row, held->entries, &count);
        return most_leverage(&predictor->inverse, held->entries, count) < limit ||
               leverage_of_entries(&predictor->inverse, held->entries, count) < limit;
    }
    if (held->leveraged != fit)
        leverage_of_rows(&predictor->linear, &predictor->inverse, rows->design, rows,
                         held->leverages);
    held->leveraged = fit;
    return held->leverages[row] < limit;
}

/* Most rows are within the reach itself, and so need no leverage. */
static void check_intervals(const Scorer *scorer, size_t model, size_t fold) {
    const HeldOut *held = scorer->held;
    size_t at = place_of_fit(scorer, model, fold);
    const ScoredFit *fit = &scorer->request->fits[at];
    const double *residuals = matrix_row(&held->residuals, model).high;
    size_t first = held->starts[fold];
    size_t count = held->starts[fold + 1] - first;
    double sizes[BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        sizes[i] = held->weights[first + i] * residuals[first + i] * residuals[first + i];
    RowIndex far[BATCH_ROWS];
    count = kernels()->algebra->select(sizes, (Interval){0, fit->squared_reach, true}, count, far);
    for (size_t k = 0; k < count; k++) {
        size_t i = first + far[k];
        double needed = (sizes[far[k]] / fit->squared_reach - 1) / held->weights[i];
        held->outside[model][i] = leverage_is_below(scorer, at, held->rows[i], needed);
    }
}

/* Here `squared_reach` bounds the fall in the residual sum when a row leaves the fit. That is the
 * same test as the interval of the fit without it. */
static void leave_each_out(const Scorer *scorer, size_t model) {
    HeldOut *held = scorer->held;
    const ScoredFit *fit = &scorer->request->fits[model];
    const Rows *rows = &scorer->rows[model];
    double *residuals = matrix_row(&held->residuals, model).high;
    leverage_of_rows(&fit->predictor.linear, &fit->predictor.inverse, rows->design, rows,
                     held->leverages);
    for (size_t i = 0; i < held->count; i++) {
        double weight = held->weights[i];
        double left_out = residual_left_out(residuals[i], weight * held->leverages[held->rows[i]]);
        held->outside[model][i] = weight * residuals[i] * left_out > fit->squared_reach;
        residuals[i] = left_out;
    }
}

static void apply_fit(const Scorer *scorer, size_t model, size_t fold) {
    const ScoringRequest *request = scorer->request;
    const HeldOut *held = scorer->held;
    size_t at = place_of_fit(scorer, model, fold);
    const Rows *rows = &scorer->rows[at];
    double residuals[BATCH_ROWS];
    linear_residuals(&request->fits[at].predictor.linear, rows->design, rows, residuals);
    if (!subset_is_empty(request->folds[fold].train)) {
        double weights[BATCH_ROWS];
        rows_weigh(rows, request->folds[fold].train, weights);
        Errors errors = errors_of(&(Misses){.count = rows->count,
                                            .weights = weights,
                                            .weighted = rows->weights.high != NULL,
                                            .model = residuals,
                                            .keys = ordered_keys(rows->design, rows->keys)});
        errors_merge(&scorer->state->errors[at][ROLE_TRAIN], &errors);
    }
    pick(held, held->starts[fold], held->starts[fold + 1], residuals,
         matrix_row(&held->residuals, model).high);
    if (request->leave_one_out)
        leave_each_out(scorer, model);
    else
        check_intervals(scorer, model, fold);
}

static void give_up_row(const Scorer *scorer, size_t culprit, size_t fold, size_t i) {
    const ScoringRequest *request = scorer->request;
    HeldOut *held = scorer->held;
    size_t at = place_of_fit(scorer, culprit, fold);
    const Rows *rows = &scorer->rows[at];
    UnseenCell reason =
        linear_unseen(&request->fits[at].predictor.linear, rows->design, rows, held->rows[i]);
    reason.model = (int32_t)culprit;
    for (size_t model = 0; model < request->model_count; model++) {
        Errors *errors = &scorer->state->errors[model * request->fold_count + fold][ROLE_TEST];
        errors_add_unscored(errors, reason, held->keys[i]);
        matrix_set(&held->residuals, model, i, dd(0));
        held->outside[model][i] = false;
    }
    held->weights[i] = 0;
}

static void give_up_unpredicted(const Scorer *scorer) {
    const HeldOut *held = scorer->held;
    for (size_t model = 0; model < scorer->request->model_count; model++) {
        const double *residuals = matrix_row(&held->residuals, model).high;
        if (kernels()->algebra->all_finite(residuals, held->count))
            continue;
        for (size_t fold = 0; fold < scorer->request->fold_count; fold++)
            for (size_t i = held->starts[fold]; i < held->starts[fold + 1]; i++)
                if (isnan(residuals[i]))
                    give_up_row(scorer, model, fold, i);
    }
}

/* ---- Adding up the held-out rows ------------------------------------------------------------ */

/* Targets are taken about the first fold's baseline, so that the folds can be pooled. */
static void find_baseline_errors(const Scorer *scorer, size_t model, double *targets,
                                 double *baseline) {
    const ScoringRequest *request = scorer->request;
    const HeldOut *held = scorer->held;
    const ScoredFit *fits = &request->fits[place_of_fit(scorer, model, 0)];
    const Rows *rows = &scorer->rows[place_of_fit(scorer, model, 0)];
    double deviations[BATCH_ROWS];
    target_deviations(rows->design, rows, fits[0].predictor.baseline, deviations);
    pick(held, 0, held->count, deviations, targets);
    for (size_t fold = 0; fold < request->fold_count; fold++) {
        double step = dd_subtract(fits[fold].predictor.baseline, fits[0].predictor.baseline).high;
        for (size_t i = held->starts[fold]; i < held->starts[fold + 1]; i++)
            baseline[i] = targets[i] - step;
        for (size_t i = held->starts[fold]; request->leave_one_out && i < held->starts[fold + 1];
             i++)
            baseline[i] /= 1 - held->weights[i] / fits->total_weight;
    }
}

static Errors errors_in(const Misses *all, const bool *outside, size_t from, size_t to) {
    Errors errors = errors_of(&(Misses){to - from, all->weights + from, all->weighted,
                                        all->model + from, all->baseline + from,
                                        all->targets + from, all->keys ? all->keys + from : NULL});
    uint16_t missed = 0;
    for (size_t i = from; i < to; i++)
        missed += outside[i];
    errors.covered = errors.rows - missed;
    return errors;
}

static taut_status add_to_levels(const PassContext *context, const Scorer *scorer,
                                 const Misses *misses) {
    ScoringState *state = scorer->state;
    for (size_t i = 0; i < misses->count; i++) {
        size_t level = (size_t)(scorer->rows->categories[scorer->held->rows[i]] + 1L);
        if (!RESERVE(context->arena, state->levels, state->level_count, level + 1))
            return FAIL_MEMORY(context->error);
        Errors row = errors_of_row(misses, i);
        row.covered = !scorer->held->outside[0][i];
        errors_merge(&state->levels[level], &row);
    }
    return TAUT_OK;
}

static void fill_series(const HeldOut *held, size_t series, RowLoss loss, const double *residuals,
                        double ratio) {
    double *out = matrix_row(&held->series, series).high;
    for (size_t i = 0, count = held->count; i < count; i++)
        out[i] = held->weights[i] * row_loss(loss, ratio * residuals[i]);
}

static taut_status add_model(const PassContext *context, const Scorer *scorer, size_t model) {
    const ScoringRequest *request = scorer->request;
    const HeldOut *held = scorer->held;
    double targets[BATCH_ROWS];
    double baseline[BATCH_ROWS];
    find_baseline_errors(scorer, model, targets, baseline);
    Misses misses = {.count = held->count,
                     .weights = held->weights,
                     .weighted = scorer->rows->weights.high != NULL,
                     .model = matrix_row(&held->residuals, model).high,
                     .baseline = baseline,
                     .targets = targets,
                     .keys = ordered_keys(scorer->rows->design, held->keys)};
    for (size_t fold = 0; fold < request->fold_count; fold++) {
        Errors test =
            errors_in(&misses, held->outside[model], held->starts[fold], held->starts[fold + 1]);
        errors_merge(&scorer->state->errors[model * request->fold_count + fold][ROLE_TEST], &test);
    }
    double ratio = predictor_scale(&request->fits->predictor) /
                   predictor_scale(&request->fits[place_of_fit(scorer, model, 0)].predictor);
    fill_series(held, series_of(model, SERIES_SQUARED), MEASURE_RMSE.loss, misses.model, ratio);
    fill_series(held, series_of(model, SERIES_OWN), request->losses[model], misses.model, ratio);
    fill_series(held, series_of(model, SERIES_BASELINE), request->losses[model], baseline, ratio);
    fill_series(held, series_of(model, SERIES_RANKED), request->ranking, misses.model, ratio);
    if (model == 0 && scorer->rows->categories)
        TRY(add_to_levels(context, scorer, &misses));
    return TAUT_OK;
}

static void add_series(const Scorer *scorer) {
    const HeldOut *held = scorer->held;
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
    if (!state->held_out)
        TRY(make_scratch(context, state));
    Scorer scorer = {context->request, state, rows, state->held_out};
    list_held_out(&scorer);
    for (size_t fold = 0; fold < scorer.request->fold_count; fold++)
        for (size_t model = 0; model < scorer.request->model_count; model++)
            apply_fit(&scorer, model, fold);
    if (scorer.held->count == 0)
        return TAUT_OK;
    give_up_unpredicted(&scorer);
    for (size_t model = 0; model < scorer.request->model_count; model++)
        TRY(add_model(context, &scorer, model));
    add_series(&scorer);
    return TAUT_OK;
}

/* ---- Merging and transfer ------------------------------------------------------------------- */

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    ScoringState *total = opaque_total;
    const ScoringState *part = opaque_part;
    for (size_t at = 0; at < fit_count(context->request); at++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            errors_merge(&total->errors[at][role], &part->errors[at][role]);
    if (!RESERVE(context->arena, total->levels, total->level_count, part->level_count))
        return FAIL_MEMORY(context->error);
    for (size_t level = 0; level < part->level_count; level++)
        errors_merge(&total->levels[level], &part->levels[level]);
    total->gap_rows += part->gap_rows;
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
    WIRE(wire, request->gap);
    WIRE(wire, request->sliced);
    if (!WIRE_NEW(wire, request->fits, fit_count(request)))
        return;
    for (size_t at = 0; at < fit_count(request); at++) {
        predictor_transfer(wire, &request->fits[at].predictor);
        WIRE(wire, request->fits[at].squared_reach);
        WIRE(wire, request->fits[at].total_weight);
    }
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    ScoringState *state = opaque;
    WIRE_ARRAY(wire, state->errors, fit_count(context->request));
    WIRE(wire, state->gap_rows);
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
