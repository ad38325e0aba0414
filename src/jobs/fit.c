/* taut_fit and taut_fit_arrays. */
#include "jobs/fit.h"

#include "checks/autocorrelation.h"
#include "checks/diagnostics.h"
#include "checks/sentinel_pass.h"
#include "checks/tests.h"
#include "evaluate/sketch.h"
#include "evaluate/split.h"
#include "forecast/lags.h"
#include "jobs/call.h"
#include "model/conflicts.h"
#include "model/learning.h"
#include "table/memory_source.h"

static bool wants_mae(const Job *job) {
    return job->options.metric && measure_named(job->options.metric) == &MEASURE_MAE;
}

static taut_status measure_training_error(Job *job, const FitGroup *group, taut_metrics *metrics) {
    const Predictor *predictor = &group->fits->predictor;
    if (!predictor->linear.units.undone && !wants_mae(job) &&
        group_fitter(group)->training_errors(group->fits, group->loss, metrics))
        return TAUT_OK;
    Trial trial = {predictor->linear, predictor->baseline, {EVERY_ROW, NO_ROWS}};
    ErrorsState state;
    TRY(errors_scan(&job->executor, layout_view(&predictor->linear.layout, group->design),
                    &(ErrorsRequest){.trials = &trial, .count = 1}, &state));
    *metrics = scores_of(group->loss, predictor, state.trials[0]).train;
    return TAUT_OK;
}

/* Arrays have no way to call a value missing, so no sentinel is sought in them. */
taut_status fit_and_look(Job *job, FitGroup *group, taut_result *result) {
    TRY(groups_learn(job, group, 1));
    const taut_source *source = job->executor.source;
    Scan scan = {0};
    Pass sketch = {0};
    SentinelRequest request = sentinel_request(source);
    Pass sentinels = {&sentinel_pass, &request, .view = group_view(group)};
    if (!group->design->spec.refuse_missing)
        scan_add(&scan, &sentinels);
    if (job->options.charts) {
        TRY(sketch_plan(job, source, group_view(group), NULL, &sketch));
        scan_add(&scan, &sketch);
    }
    TRY(fit_groups(job, group, 1, &scan));
    if (sentinels.state)
        check_sentinels(source, group->design, sentinels.state, job->notes);
    Trial trial = {.linear = group->fits->predictor.linear, .rows = {EVERY_ROW, NO_ROWS}};
    return sketch.state ? sketch_take(job, &sketch, &trial, 1, result) : TAUT_OK;
}

taut_status fit_report(Job *job, const FitGroup *group, taut_result *result) {
    result_describe(result, job, group->design, group->loss);
    result_take_units(result, group->design, &group->fits->predictor);
    result_note_reading(result, job->executor.source);
    result_count_rows(result, job->executor.source, group->design, &group->tally, false);
    result->rows.used = group->fits->row_count; /* without the levels of --each that have no fit */
    TRY(model_new(job, group, group->fits, &result->model));
    return measure_training_error(job, group, &result->scores.train);
}

static bool reads_rows_again(const Job *job, Loss loss) {
    return loss.estimator->reads_rows_again || job->options.diagnostics || job->settings.given ||
           job->options.original || wants_mae(job) ||
           settings_std_errors(&job->settings, loss)->reads_rows;
}

static taut_status run_fit(Job *job, const void *spec, taut_result *result) {
    Fit fit = {.rows = EVERY_ROW};
    FitGroup group = {.fits = &fit, .count = 1};
    TRY(settings_single_loss(&job->settings, &group.loss, job->error));
    TRY(check_tuning_split(job));
    if (job->options.metric && !measure_named(job->options.metric))
        return FAIL(job->error, TAUT_BAD_USAGE, "--metric cannot be \"%s\"\nfit takes --metric mae",
                    job->options.metric);
    TRY(job_build_design(job, *(const DesignSpec *)spec, NULL, &group.design));
    TRY(loss_suit_design(job, group.design, &group.loss));
    if (design_looks_back(group.design)) {
        TRY(terms_refuse_leak(&group.design->terms, job->error));
        TRY(lags_supply(job, group.design));
    } else if (reads_rows_again(job, group.loss) || design_learns(group.design))
        TRY(job_store_columns(job, group.design, NULL));
    TRY(fit_and_look(job, &group, result));
    TRY(fit_report(job, &group, result));
    TRY(run_tests(job, &fit, result));
    TRY(check_autocorrelation(job, result->model));
    return job->options.diagnostics ? diagnose(job, &fit, &result->diagnostics) : TAUT_OK;
}

static taut_status fit_spec(taut_source *source, DesignSpec spec, const taut_options *options,
                            taut_result **result, taut_error *error) {
    return call_job((Call){TAUT_JOB_FIT, RESULT_FIT, source, options, run_fit, &spec}, result,
                    error);
}

taut_status taut_fit(taut_source *source, const char *formula, const taut_options *options,
                     taut_result **result, taut_error *error) {
    return fit_spec(source, (DesignSpec){.formula = formula}, options, result, error);
}

/* Without printf, whose cost shows in a fit that takes microseconds. */
static const char *feature_name(Arena *arena, size_t number) {
    char digits[24];
    char *next = digits + sizeof digits;
    for (; number; number /= 10)
        *--next = (char)('0' + number % 10);
    *--next = 'x';
    return arena_text(arena, (Text){next, (size_t)(digits + sizeof digits - next)});
}

static taut_status fit_problem(const taut_problem *problem, const taut_options *options,
                               Arena *scratch, taut_result **result, taut_error *error) {
    if (problem->column_count == 0)
        return FAIL(error, TAUT_BAD_USAGE, "a problem needs at least one column: the target");
    size_t target = problem->column_count - 1;
    size_t count = problem->column_count + (problem->weights != NULL);
    taut_array *columns = NEW(scratch, taut_array, count);
    Names features = {NEW(scratch, const char *, target), target};
    TRY(arena_check(scratch, error));
    for (size_t c = 0; c < count; c++) {
        columns[c] = c <= target ? problem->columns[c] : *problem->weights;
        if (!columns[c].name)
            columns[c].name = c < target    ? feature_name(scratch, c + 1)
                              : c == target ? "y"
                                            : "weights";
        if (c < target)
            features.items[c] = columns[c].name;
    }
    const char *formula =
        arena_print(scratch, problem->columns[target].name ? "`%s` ~ %s" : "%s ~ %s",
                    columns[target].name, problem->no_intercept ? "0 + ." : ".");
    TRY(arena_check(scratch, error));

    taut_source *source = NULL;
    TRY(matrix_source_new(columns, count, problem->rows, &source, error));
    taut_options weighted = options ? *options : (taut_options){0};
    if (problem->weights)
        weighted.weights = columns[count - 1].name;
    DesignSpec spec = {.formula = formula, .dot = features, .refuse_missing = true};
    taut_status status = fit_spec(source, spec, &weighted, result, error);
    taut_source_free(source);
    return status;
}

taut_status taut_fit_arrays(const taut_problem *problem, const taut_options *options,
                            taut_result **result, taut_error *error) {
    *result = NULL;
    Arena scratch = {0};
    taut_status status = fit_problem(problem, options, &scratch, result, error);
    arena_free(&scratch);
    return status;
}
