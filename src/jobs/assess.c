#include "jobs/assess.h"

#include "checks/checks.h"
#include "checks/tests.h"
#include "evaluate/curve.h"
#include "evaluate/held_out.h"
#include "evaluate/sketch.h"
#include "evaluate/sketch_pass.h"

taut_status assess_plan_charts(Assessment *assessment) {
    Study *study = &assessment->study;
    Job *job = study->job;
    if (!job->options.charts)
        return TAUT_OK;
    assessment->sketches =
        arena_zeroed(job->scratch, study->model_count, sizeof *assessment->sketches);
    TRY(arena_check(job->scratch, job->error));
    for (size_t model = 0; model < study->model_count; model++) {
        for (Role role = study_scores_apart(study) ? ROLE_TRAIN : ROLE_TEST; role < ROLE_COUNT;
             role++) {
            const Fit *first = study->groups[model].fits;
            Pass *pass = &assessment->sketches[model][role];
            TRY(sketch_plan(job, study->executors[role]->source,
                            study_view(study, model, first, role), &first->predictor.linear, pass));
            TRY(study_view_folds(study, model, role, pass));
            sketch_follow_folds(pass, study->split.folds);
            scan_add(study_scan(study, role), pass);
        }
    }
    return TAUT_OK;
}

taut_status assess_draw(const Assessment *assessment, size_t model, taut_result *result) {
    const Study *study = &assessment->study;
    Job *job = study->job;
    size_t count = study->split.fold_count;
    Trial *trials = NEW(job->scratch, Trial, count);
    TRY(arena_check(job->scratch, job->error));
    for (Role role = 0; assessment->sketches && role < ROLE_COUNT; role++) {
        if (!assessment->sketches[model][role].kind)
            continue;
        for (size_t fold = 0; fold < count; fold++) {
            const Predictor *predictor = &study_fold_fit(study, model, fold)->predictor;
            Fold rows = study_fold(study, fold, role);
            Subset test = study->split.summary.leave_one_out ? NO_ROWS : rows.test;
            trials[fold] = (Trial){predictor->linear, predictor->baseline, {rows.train, test}};
        }
        TRY(sketch_take(job, &assessment->sketches[model][role], trials, count, result));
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
    const FitGroup *group = &study->groups[model];
    result_describe(result, study->job, group->design, group->loss);
    result_count_rows(result, study->job->executor.source, group->design, &group->tally,
                      study_has_test_file(study));
    TRY(model_new(study->job, group, study_final_fit(study, model), &result->model));
    result->refitted =
        !result->model->given && (study->refits || study->split.summary.leave_one_out);
    return run_tests(study->job, study_final_fit(study, model), result);
}

/* Test rows in another file are counted too, and so are those that lack only their cluster. */
static void count_test_rows(const Study *study, const StudyModel *model, taut_result *result) {
    const Tally *tally = &model->tallies[ROLE_TEST];
    if (study_has_test_file(study)) {
        result_count_rows(result, study->executors[ROLE_TEST]->source, model->designs[ROLE_TEST],
                          tally, true);
    } else if (model->errors_compound) {
        if (tally->dropped > result->rows.dropped)
            notes_add(&result->notes, NOTE_BROKEN_LAGS,
                      "At least %s test rows are not scored, because their lags lead back to a gap "
                      "in the series. Far ones are lost most, which flatters the error. "
                      "fill(lag(...), V) bridges gaps.",
                      grouped(tally->dropped - result->rows.dropped).text);
    } else if (tally->dropped < result->rows.dropped) {
        notes_add(&result->notes, NOTE_DROPPED_ROWS,
                  "A row that lacks only %s cannot be fitted with %s errors, but it is "
                  "scored if it is held out.",
                  model->designs[ROLE_TRAIN]->spec.cluster,
                  study->job->settings.by_time ? "hac" : "clustered");
    }
}

static taut_status report_model(Study *study, size_t model, taut_result *result) {
    count_test_rows(study, &study->models[model], result);
    TRY(study_report(study, model, result));
    result->split = study->split.summary;
    result->split.gap_rows = study->scored.gap_rows;
    return TAUT_OK;
}

taut_status assess(Assessment *assessment, taut_result *whole, taut_result *models) {
    Study *study = &assessment->study;
    Job *job = study->job;
    Backtester *backtester = &assessment->backtester;
    backtester->study = study;
    Checks checks;
    Curve curve;
    TRY(backtest_prepare(backtester, hidden_time_column(study)));
    TRY(study_cut(study));
    TRY(study_fit(study));
    result_note_reading(whole, job->executor.source);
    TRY(for_each_model(study, describe_model, models));

    TRY(backtest_plan(backtester));
    TRY(checks_plan(&checks, study, models));
    TRY(assess_plan_charts(assessment));
    if (job->options.curve)
        TRY(curve_plan(&curve, study));
    if (job->options.held_out.write)
        TRY(held_out_plan(study));
    TRY(study_score(study));
    if (study_has_test_file(study))
        result_note_reading(whole, study->executors[ROLE_TEST]->source);
    TRY(for_each_model(study, report_model, models));
    TRY(backtest_report(backtester, models));
    if (job->options.curve)
        TRY(curve_report(&curve, study, whole));
    return checks_run(&checks);
}
