/* A study's findings, as the figures of a result. */
#include "evaluate/study.h"

#include <stdlib.h>

/* A model's errors over some of its folds. */
typedef struct {
    Errors errors[ROLE_COUNT];
    bool has_intervals;
} Pool;

static double target_spread(const Fit *fit) {
    const LinearPredictor *linear = &fit->predictor.linear;
    return linear->units.undone ? linear->units.spread : fit->spreads[linear->layout.count];
}

static Pool pool_folds(const Study *study, size_t model, size_t first, size_t end) {
    Pool pool = {.has_intervals = true};
    double spread = 0;
    for (size_t fold = first; fold < end; fold++) {
        size_t at = model * study->split.fold_count + fold;
        const Fit *fit = study_fold_fit(study, model, fold);
        for (Role role = 0; role < ROLE_COUNT; role++)
            errors_merge(&pool.errors[role], &study->scored.errors[at][role]);
        pool.has_intervals &= !isnan(study->requests[ROLE_TEST].fits[at].squared_reach);
        if (pool.errors[ROLE_TRAIN].rows > 0)
            spread += target_spread(fit);
    }
    /* Training sets overlap, so the pool stands for a typical one. */
    pool.errors[ROLE_TRAIN].rows =
        llround((double)pool.errors[ROLE_TRAIN].rows / (double)(end - first));
    pool.errors[ROLE_TRAIN].target.squares = spread;
    return pool;
}

static Scores scores_of_pool(const Study *study, size_t model, size_t fold, const Pool *pool) {
    Loss loss = study->groups[model].loss;
    /* A method that has no check loss of its own may be ranked by one. */
    if (isnan(loss.quantile) && study->ranking->has_quantile)
        loss.quantile = study->ranking_quantile;
    Scores scores = scores_of(loss, &study_fold_fit(study, model, fold)->predictor, pool->errors);
    const Errors *test = &pool->errors[ROLE_TEST];
    if (pool->has_intervals && test->rows > 0)
        scores.test.coverage = (double)test->covered / (double)test->rows;
    return scores;
}

Errors study_test_errors(const Study *study, size_t model) {
    return pool_folds(study, model, 0, study->split.fold_count).errors[ROLE_TEST];
}

Scores study_scores(const Study *study, size_t model) {
    const Job *job = study->job;
    Pool pool = pool_folds(study, model, 0, study->split.fold_count);
    Scores scores = scores_of_pool(study, model, 0, &pool);
    if (study->split.fold_count > 1 || study->split.summary.leave_one_out)
        scores.baseline_prediction = NAN;
    Estimate log_mse = draws_log_mean(&study->draws, series_of(model, SERIES_SQUARED));
    double probability = (1 + job->settings.level) / 2;
    double scale = study_scale(study);
    scores.test.rmse_low = exp(estimate_floor(log_mse, probability) / 2) / scale;
    log_mse.std_error *= draws_tail_allowance(&study->rows, series_of(model, SERIES_SQUARED));
    scores.test.rmse_high = exp(estimate_ceiling(log_mse, probability) / 2) / scale;
    return scores;
}

static taut_status report_folds(const Study *study, size_t model, taut_result *result) {
    result->folds = NEW(study->job->arena, Scores, study->split.fold_count);
    TRY(arena_check(study->job->arena, study->job->error));
    result->fold_count = study->split.fold_count;
    for (size_t fold = 0; fold < result->fold_count; fold++) {
        Pool pool = pool_folds(study, model, fold, fold + 1);
        result->folds[fold] = scores_of_pool(study, model, fold, &pool);
    }
    return TAUT_OK;
}

/* By the model's own loss. A level that has no scored row comes last. */
static double badness(const LevelScore *level) {
    if (level->test.rows == 0)
        return -1;
    return isnan(level->test.check) ? level->test.rmse : level->test.check;
}

static int compare_levels(const void *first, const void *second) {
    const LevelScore *a = first;
    const LevelScore *b = second;
    int order = (badness(a) < badness(b)) - (badness(a) > badness(b));
    return order ? order : strcmp(a->level, b->level);
}

static taut_status report_levels(const Study *study, taut_result *result) {
    const Design *design = study->models->designs[ROLE_TEST];
    Levels *labels = design->by->levels;
    result->by = design->by->label;
    result->by_levels = NEW(study->job->arena, LevelScore, study->scored.level_count);
    TRY(arena_check(study->job->arena, study->job->error));
    Pool pool = {.has_intervals = !isnan(result->scores.test.coverage)};
    for (size_t level = 0; level < study->scored.level_count; level++) {
        const Errors *errors = &study->scored.levels[level];
        if (errors_are_empty(errors))
            continue;
        pool.errors[ROLE_TEST] = *errors;
        result->by_levels[result->by_level_count++] = (LevelScore){
            .level = level ? levels_label(labels, (int32_t)level - 1).bytes : "",
            .index = level,
            .test = scores_of_pool(study, 0, 0, &pool).test,
        };
    }
    qsort(result->by_levels, result->by_level_count, sizeof *result->by_levels, compare_levels);
    return TAUT_OK;
}

static taut_status report_each(const Study *study, size_t model, taut_result *result) {
    const Job *job = study->job;
    EachTests each = {.design = study->models[model].designs[ROLE_TEST]};
    TRY(each_errors_report(job, &study->scored.each[model], result,
                           predictor_scale(&study->groups[model].fits->predictor), &each));
    result->each = NEW_COPY(job->arena, EachTests, &each, 1);
    return arena_check(job->arena, job->error);
}

taut_status study_report(const Study *study, size_t model, taut_result *result) {
    result_take_units(result, study->groups[model].design, &study->groups[model].fits->predictor);
    result->scores = study_scores(study, model);
    if (study->split.fold_count > 1)
        TRY(report_folds(study, model, result));
    if (study->groups->design->each.count > 0)
        TRY(report_each(study, model, result));
    return study->groups->design->by ? report_levels(study, result) : TAUT_OK;
}
