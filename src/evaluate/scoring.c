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
    const Predictor *leveraged;   /* whose they are, or NULL */
} HeldOut;

typedef struct {
    const Design *design;
    const ScoringRequest *request;
    ScoringState *state;
    const Rows *rows;
    HeldOut *held;
} Scorer;

static size_t series_count(const ScoringRequest *request) {
    return series_of(request->model_count, 0);
}

static size_t predictor_count(const ScoringRequest *request) {
    return request->model_count * request->fold_count;
}

static bool is_sliced(const ScoringRequest *request) {
    return !isnan(request->sliced.first);
}

size_t scoring_state_bytes(const ScoringRequest *request) {
    return series_count(request) * (series_count(request) + SLICE_COUNT) * sizeof(double);
}

bool scoring_needs_precision(const ScoringRequest *request) {
    bool precise = false;
    for (size_t at = 0; at < predictor_count(request); at++)
        precise |= request->predictors[at].linear.precise;
    return precise;
}

double residual_left_out(double residual, double hat) {
    return leverage_is_total(hat) ? NAN : residual / (1 - hat);
}

static taut_status start(const PassContext *context, void *opaque) {
    const ScoringRequest *request = context->request;
    ScoringState *state = opaque;
    size_t series = series_count(request);
    state->errors = arena_zeroed(context->arena, predictor_count(request), sizeof *state->errors);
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
    held->entries = NEW(arena, Entry, layout_most_entries(&request->predictors->linear.layout));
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

static void list_held_out(const Scorer *scorer) {
    const Rows *rows = scorer->rows;
    HeldOut *held = scorer->held;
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
static bool leverage_is_below(const Scorer *scorer, const Predictor *predictor, size_t row,
                              double limit) {
    HeldOut *held = scorer->held;
    if (!predictor->linear.precise) {
        size_t count = 0;
        layout_row(&predictor->linear.layout, scorer->design, scorer->rows, row, held->entries,
                   &count);
        return most_leverage(&predictor->inverse, held->entries, count) < limit ||
               leverage_of_entries(&predictor->inverse, held->entries, count) < limit;
    }
    if (held->leveraged != predictor)
        leverage_of_rows(&predictor->linear, &predictor->inverse, scorer->design, scorer->rows,
                         held->leverages);
    held->leveraged = predictor;
    return held->leverages[row] < limit;
}

/* Most rows are within the reach itself, and so need no leverage. */
static void check_intervals(const Scorer *scorer, size_t model, size_t fold) {
    const HeldOut *held = scorer->held;
    const Predictor *predictor =
        &scorer->request->predictors[model * scorer->request->fold_count + fold];
    const double *residuals = matrix_row(&held->residuals, model).high;
    size_t first = held->starts[fold];
    size_t count = held->starts[fold + 1] - first;
    double sizes[BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        sizes[i] = held->weights[first + i] * residuals[first + i] * residuals[first + i];
    RowIndex far[BATCH_ROWS];
    count = kernels()->algebra->select(sizes, (Interval){0, predictor->squared_reach, true}, count,
                                       far);
    for (size_t k = 0; k < count; k++) {
        size_t i = first + far[k];
        double needed = (sizes[far[k]] / predictor->squared_reach - 1) / held->weights[i];
        held->outside[model][i] = leverage_is_below(scorer, predictor, held->rows[i], needed);
    }
}

/* Here `squared_reach` bounds the fall in the residual sum when a row leaves the fit. That is the
 * same test as the interval of the fit without it. */
static void leave_each_out(const Scorer *scorer, size_t model) {
    HeldOut *held = scorer->held;
    const Predictor *predictor = &scorer->request->predictors[model];
    double *residuals = matrix_row(&held->residuals, model).high;
    leverage_of_rows(&predictor->linear, &predictor->inverse, scorer->design, scorer->rows,
                     held->leverages);
    for (size_t i = 0; i < held->count; i++) {
        double weight = held->weights[i];
        double left_out = residual_left_out(residuals[i], weight * held->leverages[held->rows[i]]);
        held->outside[model][i] = weight * residuals[i] * left_out > predictor->squared_reach;
        residuals[i] = left_out;
    }
}

static void apply_fold(const Scorer *scorer, size_t fold) {
    const ScoringRequest *request = scorer->request;
    const Rows *rows = scorer->rows;
    const HeldOut *held = scorer->held;
    bool trains = !subset_is_empty(request->folds[fold].train);
    double weights[BATCH_ROWS];
    double residuals[BATCH_ROWS];
    Misses train = {.count = rows->count,
                    .weights = weights,
                    .weighted = rows->weights.high != NULL,
                    .model = residuals,
                    .keys = ordered_keys(scorer->design, rows->keys)};
    if (trains)
        rows_weigh(rows, request->folds[fold].train, weights);
    for (size_t model = 0; model < request->model_count; model++) {
        size_t at = model * request->fold_count + fold;
        linear_residuals(&request->predictors[at].linear, scorer->design, rows, residuals);
        Errors errors = trains ? errors_of(&train) : (Errors){0};
        errors_merge(&scorer->state->errors[at][ROLE_TRAIN], &errors);
        pick(held, held->starts[fold], held->starts[fold + 1], residuals,
             matrix_row(&held->residuals, model).high);
        if (request->leave_one_out)
            leave_each_out(scorer, model);
        else
            check_intervals(scorer, model, fold);
    }
}

static void give_up_row(const Scorer *scorer, size_t culprit, size_t fold, size_t i) {
    const ScoringRequest *request = scorer->request;
    HeldOut *held = scorer->held;
    const LinearPredictor *linear =
        &request->predictors[culprit * request->fold_count + fold].linear;
    UnseenCell reason = linear_unseen(linear, scorer->design, scorer->rows, held->rows[i]);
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
    const Predictor *predictors = &request->predictors[model * request->fold_count];
    double deviations[BATCH_ROWS];
    target_deviations(scorer->design, scorer->rows, predictors[0].baseline, deviations);
    pick(held, 0, held->count, deviations, targets);
    for (size_t fold = 0; fold < request->fold_count; fold++) {
        double step = dd_subtract(predictors[fold].baseline, predictors[0].baseline).high;
        for (size_t i = held->starts[fold]; i < held->starts[fold + 1]; i++)
            baseline[i] = targets[i] - step;
        for (size_t i = held->starts[fold]; request->leave_one_out && i < held->starts[fold + 1];
             i++)
            baseline[i] /= 1 - held->weights[i] / request->total_weight;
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

static void fill_series(const HeldOut *held, size_t series, Loss loss, const double *residuals) {
    double *out = matrix_row(&held->series, series).high;
    for (size_t i = 0, count = held->count; i < count; i++)
        out[i] = held->weights[i] * loss_of(loss, residuals[i]);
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
                     .keys = ordered_keys(scorer->design, held->keys)};
    for (size_t fold = 0; fold < request->fold_count; fold++) {
        Errors test =
            errors_in(&misses, held->outside[model], held->starts[fold], held->starts[fold + 1]);
        errors_merge(&scorer->state->errors[model * request->fold_count + fold][ROLE_TEST], &test);
    }
    fill_series(held, series_of(model, SERIES_SQUARED), (Loss){LOSS_SQUARED, 0}, misses.model);
    fill_series(held, series_of(model, SERIES_OWN), request->losses[model], misses.model);
    fill_series(held, series_of(model, SERIES_BASELINE), request->losses[model], baseline);
    fill_series(held, series_of(model, SERIES_RANKED), request->ranking, misses.model);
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
    Scorer scorer = {context->design, context->request, state, rows, state->held_out};
    list_held_out(&scorer);
    for (size_t fold = 0; fold < scorer.request->fold_count; fold++)
        apply_fold(&scorer, fold);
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
    for (size_t at = 0; at < predictor_count(context->request); at++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            errors_merge(&total->errors[at][role], &part->errors[at][role]);
    if (!RESERVE(context->arena, total->levels, total->level_count, part->level_count))
        return FAIL_MEMORY(context->error);
    for (size_t level = 0; level < part->level_count; level++)
        errors_merge(&total->levels[level], &part->levels[level]);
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
    WIRE(wire, request->total_weight);
    WIRE(wire, request->sliced);
    if (!WIRE_NEW(wire, request->predictors, predictor_count(request)))
        return;
    for (size_t at = 0; at < predictor_count(request); at++) {
        Predictor *predictor = &request->predictors[at];
        linear_transfer(wire, &predictor->linear);
        WIRE(wire, predictor->baseline);
        WIRE(wire, predictor->squared_reach);
        inverse_transfer(wire, &predictor->inverse);
    }
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    ScoringState *state = opaque;
    WIRE_ARRAY(wire, state->errors, predictor_count(context->request));
    WIRE(wire, state->level_count);
    WIRE_ARRAY(wire, state->levels, state->level_count);
    matrix_transfer(wire, &state->row_products);
    matrix_transfer(wire, &state->slices);
}

const PassKind scoring_pass = {
    .name = "scoring",
    .request_size = sizeof(ScoringRequest),
    .state_size = sizeof(ScoringState),
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
