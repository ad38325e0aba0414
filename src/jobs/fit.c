/* taut_fit and taut_fit_arrays. */
#include "checks/diagnostics.h"
#include "estimators/quantile/quantile.h"
#include "evaluate/metrics.h"
#include "evaluate/sketch.h"

static taut_status measure_training_error(Job *job, const Fit *fit, taut_result *result) {
    if (fit->loss.kind == LOSS_SQUARED && !fit->given) {
        result->scores.train = metrics_of_squares(job->design, fit);
        return TAUT_OK;
    }
    Errors errors[ROLE_COUNT] = {0};
    if (!quantile_training_errors(job->design, fit, &errors[ROLE_TRAIN])) {
        Trial trial = {fit->linear, fit->baseline, {EVERY_ROW, NO_ROWS}};
        ErrorsState state;
        TRY(errors_scan(&job->executor, job->design, &(ErrorsRequest){&trial, 1}, &state));
        errors[ROLE_TRAIN] = state.trials[0][ROLE_TRAIN];
    }
    result->scores.train = scores_of(job->design, fit, errors).train;
    return TAUT_OK;
}

/* The rows that charts draw are gathered in the fit's own scan. */
static taut_status fit_and_sketch(Job *job, Fit *fit, taut_result *result, Tally *tally) {
    bool charts = job->options.charts;
    Pass sketch;
    if (charts)
        TRY(sketch_plan(job, job->executor.source, NULL, &sketch));
    FitGroup group = {.fits = fit, .count = 1, .riders = &sketch, .rider_count = charts};
    TRY(fit_together(job, &group));
    *tally = group.tally;
    Trial trial = {.linear = fit->linear, .rows = {EVERY_ROW, NO_ROWS}};
    return charts ? sketch_take(job, &sketch, 0, &trial, 1, result) : TAUT_OK;
}

static taut_status run_fit(Job *job, DesignSpec spec, taut_result *result) {
    Fit fit = {.rows = EVERY_ROW};
    TRY(job_single_loss(job, &fit.loss));
    TRY(job_build_design(job, spec));
    Tally tally;
    TRY(fit_and_sketch(job, &fit, result, &tally));
    result_describe(result, job, &fit);
    result_count_rows(result, job, &tally);
    TRY(fit_infer(job, &fit));
    TRY(measure_training_error(job, &fit, result));
    if (job->options.diagnostics)
        TRY(diagnose(job, &fit, &result->diagnostics));
    taut_model *model = NULL;
    TRY(model_new(job, &fit, &model));
    result->model = model;
    return TAUT_OK;
}

taut_status taut_fit(taut_source *source, const char *formula, const taut_options *options,
                     taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_FIT, result, error));
    Job job;
    taut_status status = job_init(&job, source, options, &(*result)->notes, error);
    if (status == TAUT_OK)
        status = run_fit(&job, (DesignSpec){.formulas = {&formula, 1}}, *result);
    return result_deliver(status, result, error);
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

static void close_source(void *source) {
    taut_source_free(source);
}

static taut_status fit_problem(const taut_problem *problem, const taut_options *options,
                               Arena *scratch, taut_result *result, taut_error *error) {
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
    TRY(taut_source_from_arrays(columns, count, problem->rows, &source, error));
    if (!arena_defer(scratch, close_source, source))
        return FAIL_MEMORY(error);
    Job job;
    TRY(job_init(&job, source, options, &result->notes, error));
    if (problem->weights)
        job.options.weights = columns[count - 1].name;
    DesignSpec spec = {.formulas = {&formula, 1}, .dot = features, .refuse_missing = true};
    return run_fit(&job, spec, result);
}

taut_status taut_fit_arrays(const taut_problem *problem, const taut_options *options,
                            taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_FIT, result, error));
    Arena scratch = {0};
    taut_status status = fit_problem(problem, options, &scratch, *result, error);
    arena_free(&scratch);
    return result_deliver(status, result, error);
}
