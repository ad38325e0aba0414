/* taut_evaluate: split, fit, score. */
#include "evaluate/metrics.h"
#include "evaluate/split.h"

static taut_status score_test_file(Job *job, const Fit *fit, Errors *test, taut_result *result) {
    Job other = *job;
    other.executor = (Executor){.source = job->options.test_source,
                                .options = &job->options,
                                .arena = job->arena,
                                .error = job->error};
    design_stop_learning(job->design);
    Trial trial = {fit->plane, fit->baseline, {NO_ROWS, EVERY_ROW}};
    Errors errors[ROLE_COUNT];
    Tally tally;
    TRY(errors_measure(&other.executor, job->design, &trial, errors, &tally));
    result_count_rows(result, &other, &tally);
    *test = errors[ROLE_TEST];
    return metrics_check_unscored(&other, test);
}

static taut_status run_evaluation(Job *job, const char *formula, taut_result *result) {
    Fit fit = {0};
    Split split;
    TRY(job_single_loss(job, &fit.loss));
    TRY(split_choose(job, &split));
    TRY(job_build_design(job, (DesignSpec){.formulas = {&formula, 1}, .key = split.key}));
    TRY(split_cut(job, &split));
    result->split = split.summary;

    fit.rows = split.folds[0].train;
    FitGroup group = {.fits = &fit, .count = 1};
    TRY(fit_together(job, &group));
    result_describe(result, job, &fit);
    result_count_rows(result, job, &group.tally);
    TRY(fit_infer(job, &fit));
    taut_model *model = NULL;
    TRY(model_new(job, &fit, &model));
    result->model = model;

    bool own_rows = split.summary.kind != SPLIT_FILE;
    Trial trial = {fit.plane, fit.baseline, {fit.rows, own_rows ? split.folds[0].test : NO_ROWS}};
    Errors errors[ROLE_COUNT];
    TRY(errors_measure(&job->executor, job->design, &trial, errors, NULL));
    if (own_rows)
        TRY(metrics_check_unscored(job, &errors[ROLE_TEST]));
    else
        TRY(score_test_file(job, &fit, &errors[ROLE_TEST], result));
    result->scores = scores_of(job->design, &fit, errors);
    result->split.gap_rows =
        result->rows.used - fit.row_count - errors[ROLE_TEST].rows - errors[ROLE_TEST].unscored;
    return TAUT_OK;
}

taut_status taut_evaluate(taut_source *source, const char *formula, const taut_options *options,
                          taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_EVALUATION, result, error));
    Job job;
    taut_status status = job_init(&job, source, options, &(*result)->notes, error);
    if (status == TAUT_OK)
        status = run_evaluation(&job, formula, *result);
    return result_deliver(status, result, error);
}
