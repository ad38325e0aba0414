/* Every fit is applied to the whole batch, which is cheaper than picking its rows out. The held-out
 * rows' errors are then gathered, so that all further work is done once for each. */
#include "evaluate/scored_batch.h"

#include "design/clusters.h"
#include "design/leverage.h"
#include "design/reported.h"
#include "kernels/kernels.h"

void residuals_left_out(const Predictor *predictor, const Rows *rows, const double *residuals,
                        double *out) {
    leverage_of_rows(&predictor->linear, &predictor->inverse, rows->design, rows, out);
    for (size_t row = 0; row < rows->count; row++) {
        double hat = row_fitted_weight(rows, row) * out[row];
        out[row] = leverage_is_total(hat) ? NAN : residuals[row] / (1 - hat);
    }
}

taut_status scored_batch_new(const PassContext *context, ScoredBatch **batch) {
    const ScoringRequest *request = context->request;
    Arena *arena = context->arena;
    ScoredBatch *held = *batch = NEW(arena, ScoredBatch, 1);
    if (!held)
        return FAIL_MEMORY(context->error);
    size_t entries = 0;
    for (size_t at = 0; at < request->model_count * request->fold_count; at++)
        entries =
            size_max(entries, layout_most_entries(&request->fits[at].predictor.linear.layout));
    held->entries = NEW(arena, Entry, entries);
    size_t models = request->model_count;
    TRY(matrix_new_raw(arena, models, BATCH_ROWS, false, &held->residuals, context->error));
    held->outside = arena_raw(arena, models, sizeof *held->outside);
    TRY(matrix_new_raw(arena, series_of(models, 0), BATCH_ROWS, false, &held->series,
                       context->error));
    return arena_check(arena, context->error);
}

/* ---- Finding the held-out rows -------------------------------------------------------------- */

static void pick_fold(const ScoredBatch *held, size_t fold, const double *column, double *out) {
    size_t first = held->starts[fold];
    kernels()->algebra->gather(column, held->rows + first, held->starts[fold + 1] - first, 0,
                               out + first);
}

void scored_batch_pick(const Scorer *scorer, const double *column, double *out) {
    for (size_t fold = 0; fold < scorer->request->fold_count; fold++)
        pick_fold(scorer->held, fold, column, out);
}

/* Their keys go to `room`, unless they are the first model's. */
static Rows rows_usable_by(const Scorer *scorer, bool every_model, double room[BATCH_ROWS]) {
    Rows merged = *scorer->rows;
    for (size_t model = 1; model < scorer->request->model_count; model++) {
        const Rows *rows = &scorer->rows[place_of_fit(scorer->request, model, 0)];
        if (rows->all_usable && merged.all_usable)
            continue;
        for (size_t row = 0; row < merged.count; row++)
            room[row] =
                (bool)isnan(rows->keys[row]) == every_model ? rows->keys[row] : merged.keys[row];
        merged.keys = room;
        merged.all_usable = false;
    }
    return merged;
}

static size_t count_held_out_by_any(const Scorer *scorer) {
    double keys[BATCH_ROWS];
    const Rows rows = rows_usable_by(scorer, false, keys);
    RowIndex selected[BATCH_ROWS];
    size_t count = 0;
    for (size_t fold = 0; fold < scorer->request->fold_count; fold++)
        count += rows_select(&rows, scorer->request->folds[fold].test, selected);
    return count;
}

static void list_held_out(const Scorer *scorer) {
    double keys[BATCH_ROWS];
    const Rows common = rows_usable_by(scorer, true, keys);
    const Rows *rows = &common;
    ScoredBatch *held = scorer->held;
    if (!interval_is_empty(scorer->request->gap))
        scorer->state->gap_rows +=
            (int64_t)rows_select(rows, (Subset){.keys = scorer->request->gap}, held->rows);
    held->count = held->unscored_count = 0;
    held->leveraged = NULL;
    for (size_t fold = 0; fold < scorer->request->fold_count; fold++) {
        held->count +=
            rows_select(rows, scorer->request->folds[fold].test, held->rows + held->count);
        held->starts[fold + 1] = held->count;
    }
    if (rows->keys == keys)
        scorer->state->unshared_rows += (int64_t)(count_held_out_by_any(scorer) - held->count);
    scored_batch_pick(scorer, rows->keys, held->keys);
    if (rows->weights.high)
        scored_batch_pick(scorer, rows->weights.high, held->weights);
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
 * a bound answers nearly all. Only a fit that needs double-double, or a row whose
 * level is averaged, takes the whole batch's, once. */
static bool leverage_is_below(const Scorer *scorer, size_t at, size_t row, double limit) {
    const ScoredFit *fit = &scorer->request->fits[at];
    const Predictor *predictor = &fit->predictor;
    const Rows *rows = &scorer->rows[at];
    ScoredBatch *held = scorer->held;
    size_t count = 0;
    if (!predictor->linear.precise &&
        (layout_row(&predictor->linear.layout, rows->design, rows, row, held->entries, &count) ||
         !rows->design->spec.impute)) {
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
static void check_intervals(const Scorer *scorer, size_t model, size_t fold,
                            const double *residuals) {
    const ScoredBatch *held = scorer->held;
    size_t at = place_of_fit(scorer->request, model, fold);
    const ScoredFit *fit = &scorer->request->fits[at];
    size_t first = held->starts[fold];
    size_t count = held->starts[fold + 1] - first;
    double sizes[BATCH_ROWS];
    kernels()->algebra->gather(residuals, held->rows + first, count, 0, sizes);
    kernels()->summary->losses(MEASURE_RMSE.loss, sizes, 1, held->weights + first, count, sizes);
    RowIndex far[BATCH_ROWS];
    count = kernels()->algebra->select(sizes, (Interval){0, fit->squared_reach, true}, count, far);
    for (size_t k = 0; k < count; k++) {
        size_t i = first + far[k];
        double needed = (sizes[far[k]] / fit->squared_reach - 1) / held->weights[i] -
                        predictor_guess_share(&fit->predictor, &scorer->rows[at], held->rows[i]);
        held->outside[model][i] = leverage_is_below(scorer, at, held->rows[i], needed);
    }
}

/* With --each, every level has a reach of its own. A row that gets no interval is outside it. */
static void check_intervals_of_each(const Scorer *scorer, size_t model, size_t fold,
                                    const double *residuals) {
    const ScoredBatch *held = scorer->held;
    size_t at = place_of_fit(scorer->request, model, fold);
    const Rows *rows = &scorer->rows[at];
    double half_widths[BATCH_ROWS];
    if (held->starts[fold] < held->starts[fold + 1])
        predictor_half_widths(&scorer->request->fits[at].predictor, rows->design, rows,
                              half_widths);
    for (size_t i = held->starts[fold]; i < held->starts[fold + 1]; i++)
        held->outside[model][i] = !(fabs(residuals[held->rows[i]]) <= half_widths[held->rows[i]]);
}

/* Bounding the fall in the residual sum when a row leaves the fit is the same test as the interval
 * of the fit without it. A row that was never in the fit has the ordinary interval. */
static void leave_each_out(const Scorer *scorer, size_t model, const double *residuals) {
    ScoredBatch *held = scorer->held;
    const ScoredFit *fit = &scorer->request->fits[model];
    const Rows *rows = &scorer->rows[model];
    double left_out[BATCH_ROWS];
    residuals_left_out(&fit->predictor, rows, residuals, left_out);
    if (rows->design->cluster_count)
        check_intervals(scorer, model, 0, residuals);
    for (size_t i = 0; i < held->count; i++) {
        size_t row = held->rows[i];
        if (row_fitted_weight(rows, row) > 0)
            held->outside[model][i] =
                held->weights[i] * residuals[row] * left_out[row] > fit->greatest_fall;
    }
    left_out_to_reported(&fit->predictor.linear, rows, residuals, fit->total_weight, left_out);
    scored_batch_pick(scorer, left_out, matrix_row(&held->residuals, model).high);
}

static void add_training_errors(const Scorer *scorer, size_t at, Subset train,
                                const double *residuals) {
    const Rows *rows = &scorer->rows[at];
    double weights[BATCH_ROWS];
    each_weigh_fitted(scorer->request->fits[at].predictor.linear.each, rows, train, weights);
    for (size_t row = 0; rows->each && row < rows->count; row++)
        weights[row] = isnan(residuals[row]) ? 0 : weights[row];
    Errors errors = errors_of(&(Misses){.count = rows->count,
                                        .weights = weights,
                                        .weighted = rows->weights.high != NULL,
                                        .model = residuals,
                                        .keys = ordered_keys(rows->design, rows->keys)});
    errors_merge(&scorer->state->errors[at][ROLE_TRAIN], &errors);
}

/* Intervals are checked on the left side as it is written, since its inverse keeps order. */
static void apply_fit(const Scorer *scorer, size_t model, size_t fold) {
    const ScoringRequest *request = scorer->request;
    const ScoredBatch *held = scorer->held;
    size_t at = place_of_fit(request, model, fold);
    const LinearPredictor *linear = &request->fits[at].predictor.linear;
    const Rows *rows = &scorer->rows[at];
    double residuals[BATCH_ROWS];
    linear_residuals(linear, rows->design, rows, residuals);
    if (request->leave_one_out)
        leave_each_out(scorer, model, residuals);
    else if (request->fits[at].predictor.reaches)
        check_intervals_of_each(scorer, model, fold, residuals);
    else
        check_intervals(scorer, model, fold, residuals);
    residuals_to_reported(linear, rows, residuals);
    if (!request->leave_one_out)
        pick_fold(held, fold, residuals, matrix_row(&held->residuals, model).high);
    if (!subset_is_empty(request->folds[fold].train))
        add_training_errors(scorer, at, request->folds[fold].train, residuals);
}

static void give_up_row(const Scorer *scorer, size_t culprit, size_t fold, size_t i) {
    const ScoringRequest *request = scorer->request;
    ScoredBatch *held = scorer->held;
    size_t at = place_of_fit(request, culprit, fold);
    const Rows *rows = &scorer->rows[at];
    held->reasons[i] =
        linear_unseen(&request->fits[at].predictor.linear, rows->design, rows, held->rows[i]);
    held->reasons[i].model = (int32_t)culprit;
    for (size_t model = 0; model < request->model_count; model++) {
        matrix_set(&held->residuals, model, i, dd(0));
        held->outside[model][i] = false;
    }
    held->weights[i] = 0;
    held->unscored_count++;
}

static void give_up_unpredicted(const Scorer *scorer) {
    const ScoredBatch *held = scorer->held;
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

void scored_batch_fill(const Scorer *scorer) {
    list_held_out(scorer);
    for (size_t fold = 0; fold < scorer->request->fold_count; fold++)
        for (size_t model = 0; model < scorer->request->model_count; model++)
            apply_fit(scorer, model, fold);
    give_up_unpredicted(scorer);
}
