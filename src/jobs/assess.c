#include "jobs/assess.h"

#include "checks/checks.h"
#include "checks/drift.h"
#include "evaluate/curve.h"
#include "evaluate/held_out.h"
#include "evaluate/sketch.h"

static taut_status plan_sketch(Assessment *assessment, Role role) {
    Study *study = &assessment->study;
    const Job *reader = role == ROLE_TRAIN ? study->job : study->tester;
    Pass pass;
    TRY(sketch_plan(study->job, reader->executor.source, &study->fits->linear, &pass));
    assessment->sketches[role] =
        study_ride(study, role == ROLE_TRAIN ? SCAN_TRAINING : SCAN_TESTING, pass);
    return TAUT_OK;
}

taut_status assess_plan_charts(Assessment *assessment) {
    const Study *study = &assessment->study;
    if (!study->job->options.charts)
        return TAUT_OK;
    if (study->tester != study->job)
        TRY(plan_sketch(assessment, ROLE_TRAIN));
    return plan_sketch(assessment, ROLE_TEST);
}

taut_status assess_draw(const Assessment *assessment, size_t model, taut_result *result) {
    const Study *study = &assessment->study;
    Job *job = study->job;
    size_t count = study->split.fold_count;
    Trial *trials = NEW(job->arena, Trial, count);
    TRY(arena_check(job->arena, job->error));
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (!assessment->sketches[role])
            continue;
        for (size_t fold = 0; fold < count; fold++) {
            const Fit *fit = study_fold_fit(study, model, fold);
            Fold rows = study_fold(study, fold, role);
            Subset test = study->split.summary.leave_one_out ? NO_ROWS : rows.test;
            trials[fold] = (Trial){fit->linear, fit->baseline, {rows.train, test}};
        }
        TRY(sketch_take(job, assessment->sketches[role], study_final_fit(study, model)->formula,
                        trials, count, result));
    }
    return TAUT_OK;
}

/* Does `step` with the job's notes going to one model's own result. */
typedef taut_status ModelStep(Study *study, size_t model, taut_result *result);

static taut_status for_each_model(Study *study, ModelStep *step, taut_result *models) {
    Notes *shared = study->job->notes;
    taut_status status = TAUT_OK;
    for (size_t model = 0; status == TAUT_OK && model < study->model_count; model++) {
        study->job->notes = &models[model].notes;
        status = step(study, model, &models[model]);
    }
    study->job->notes = shared;
    return status;
}

static taut_status describe_model(Study *study, size_t model, taut_result *result) {
    Fit *fit = study_final_fit(study, model);
    taut_model *made = NULL;
    result_describe(result, study->job, fit);
    TRY(fit_infer(study->job, fit));
    TRY(model_new(study->job, fit, &made));
    result->model = made;
    result->refitted = !fit->given && (study->refits || study->split.summary.leave_one_out);
    return TAUT_OK;
}

/* With folds, those before the last window. */
static int64_t rows_in_gap(const Study *study, int64_t used) {
    const Errors *last = study->scored.errors[study->split.fold_count - 1];
    if (study->split.summary.gap == 0)
        return 0;
    return used - last[ROLE_TRAIN].rows - last[ROLE_TEST].rows - last[ROLE_TEST].unscored;
}

static taut_status judge_model(Study *study, size_t model, taut_result *result) {
    TRY(study_report(study, model, result));
    result->split = study->split.summary;
    result->split.gap_rows = rows_in_gap(study, result->rows.used);
    check_model(study, model, result);
    return TAUT_OK;
}

taut_status assess(Assessment *assessment, taut_result *whole, taut_result *models) {
    Study *study = &assessment->study;
    const taut_options *options = &study->job->options;
    Drift drift;
    Curve curve;
    TRY(drift_watch_training(&drift, study));
    TRY(study_fit(study));
    result_count_rows(whole, study->job, &study->tallies[ROLE_TRAIN]);
    TRY(for_each_model(study, describe_model, models));

    drift_watch_test(&drift, study);
    TRY(assess_plan_charts(assessment));
    if (options->curve)
        TRY(curve_plan(&curve, study));
    if (options->held_out.write)
        TRY(held_out_plan(study));
    TRY(study_score(study));
    if (study->tester != study->job)
        result_count_rows(whole, study->tester, &study->tallies[ROLE_TEST]);
    for (size_t model = 0; model < study->model_count; model++)
        models[model].rows = whole->rows;
    TRY(for_each_model(study, judge_model, models));
    if (options->curve)
        TRY(curve_report(&curve, study, whole));
    drift_report(&drift, study);
    return check_hidden_time(study, models);
}
