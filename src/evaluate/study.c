/* Running a study. study_report.c turns what it finds into results. */
#include "evaluate/study.h"

#include "model/explain.h"
#include "numeric/distributions.h"

static taut_status plan_fits(Study *study) {
    const Job *job = study->job;
    const Split *split = &study->split;
    size_t losses = job->settings.loss_count;
    size_t per_model = split->fold_count + study->refits;
    study->model_count = job->design->spec.formulas.count * losses;
    study->fits = NEW(job->arena, Fit, study->model_count * per_model);
    TRY(arena_check(job->arena, job->error));
    for (size_t model = 0; model < study->model_count; model++)
        for (size_t fold = 0; fold < per_model; fold++)
            *study_fold_fit(study, model, fold) = (Fit){
                .formula = model / losses,
                .loss = job->settings.losses[model % losses],
                .rows = fold < split->fold_count ? split->folds[fold].train : EVERY_ROW,
            };
    return TAUT_OK;
}

taut_status study_plan(Study *study, Job *job, DesignSpec spec) {
    *study = (Study){.job = job, .tester = job, .ranking = job->settings.losses[0]};
    TRY(split_choose(job, &study->split));
    spec.key = study->split.key;
    TRY(job_build_design(job, spec));
    for (size_t f = 0; f < spec.formulas.count; f++)
        TRY(terms_refuse_leak(&job->design->formulas[f].terms, job->error));
    TRY(split_cut(job, &study->split));
    study->refits =
        study->split.fold_count > 1 || (job->options.refit && !study->split.summary.leave_one_out);
    if (job->options.test_source) {
        study->tester = &study->file_job;
        study->file_job = *job;
        study->file_job.executor = (Executor){.source = job->options.test_source,
                                              .options = &job->options,
                                              .arena = job->arena,
                                              .error = job->error};
    }
    return plan_fits(study);
}

taut_status study_adopt(Study *study, Job *job, const Fit *fit) {
    Fold fold = {NO_ROWS, EVERY_ROW};
    *study = (Study){
        .job = job,
        .tester = job,
        .split = {.summary.kind = SPLIT_FILE,
                  .fold_count = 1,
                  .folds = NEW_COPY(job->arena, Fold, &fold, 1)},
        .ranking = fit->loss,
        .model_count = 1,
        .fits = NEW_COPY(job->arena, Fit, fit, 1),
    };
    return arena_check(job->arena, job->error);
}

const Pass *study_ride(Study *study, StudyScan which, Pass pass) {
    if (which == SCAN_TRAINING && study->tester == study->job)
        which = SCAN_TESTING;
    Scan *scan = &study->scans[which];
    scan->passes = study->passes[which];
    scan->passes[scan->pass_count] = pass;
    return &scan->passes[scan->pass_count++];
}

taut_status study_fit(Study *study) {
    FitGroup group = {
        .fits = study->fits,
        .count = study->model_count * (study->split.fold_count + study->refits),
        .riders = study->scans[SCAN_FITTING].passes,
        .rider_count = study->scans[SCAN_FITTING].pass_count,
    };
    TRY(fit_together(study->job, &group));
    study->tallies[ROLE_TRAIN] = group.tally;
    return TAUT_OK;
}

Fold study_fold(const Study *study, size_t fold, Role role) {
    Fold rows = study->split.folds[fold];
    if (study->tester == study->job)
        return rows;
    return role == ROLE_TRAIN ? (Fold){rows.train, NO_ROWS} : (Fold){NO_ROWS, rows.test};
}

/* Without row i the residual sum S falls by some d, and the row is inside its interval if
 * d <= t² (S - d) / degrees. */
static double greatest_fall(const Fit *fit, double level) {
    double degrees = (double)fit->df_residual - 1;
    double t = t_quantile((1 + level) / 2, degrees);
    return t * t * fit->squares.residual_sum.high / (degrees + t * t);
}

static Predictor predictor_of(const Study *study, const Fit *fit) {
    double level = study->job->settings.level;
    Predictor predictor = {fit->linear, fit->baseline, NAN, {0}};
    bool leave_one_out = study->split.summary.leave_one_out;
    /* A very wide model is saved without its inverse. */
    if (!leave_one_out && !(fit_has_intervals(fit) && fit->squares.inverse.count))
        return predictor;
    predictor.squared_reach =
        leave_one_out ? greatest_fall(fit, level) : pow(fit_interval_reach(fit, level), 2);
    predictor.inverse = fit->squares.inverse;
    return predictor;
}

static bool rows_are_dependent(const Split *split) {
    return split_is_ordered(&split->summary) || split->summary.kind == SPLIT_GROUP;
}

/* Every row's leverage is needed, so the inverses are made quick to read. */
static taut_status plan_leaving_out(const Study *study, ScoringRequest *request) {
    const Job *job = study->job;
    Team team = job_team(job);
    request->total_weight = gram_weight(study->fits->gram).high;
    for (size_t model = 0; model < study->model_count; model++)
        TRY(inverse_expand(job->arena, &request->predictors[model].inverse, &team, job->error));
    return TAUT_OK;
}

static taut_status plan_scoring(const Study *study, Role role, ScoringRequest *request) {
    const Split *split = &study->split;
    Arena *arena = study->job->arena;
    *request = (ScoringRequest){
        .model_count = study->model_count,
        .fold_count = split->fold_count,
        .folds = NEW(arena, Fold, split->fold_count),
        .losses = NEW(arena, Loss, study->model_count),
        .predictors = NEW(arena, Predictor, study->model_count * split->fold_count),
        .ranking = study->ranking,
        .leave_one_out = split->summary.leave_one_out,
    };
    TRY(arena_check(arena, study->job->error));
    for (size_t fold = 0; fold < split->fold_count; fold++)
        request->folds[fold] = study_fold(study, fold, role);
    Predictor *next = request->predictors;
    for (size_t model = 0; model < study->model_count; model++) {
        request->losses[model] = study_final_fit(study, model)->loss;
        for (size_t fold = 0; fold < split->fold_count; fold++)
            *next++ = predictor_of(study, study_fold_fit(study, model, fold));
    }
    if (request->leave_one_out)
        TRY(plan_leaving_out(study, request));
    request->sliced = (KeyRange){NAN, NAN};
    if (rows_are_dependent(split))
        request->sliced =
            (KeyRange){fmax(split->folds[0].test.from, split->keys.least), split->keys.greatest};
    return TAUT_OK;
}

static taut_status scan_rows(Study *study, Role role, ScoringState *state) {
    Job *job = role == ROLE_TRAIN ? study->job : study->tester;
    StudyScan which = role == ROLE_TRAIN ? SCAN_TRAINING : SCAN_TESTING;
    ScoringRequest *request = &study->requests[role];
    TRY(plan_scoring(study, role, request));
    const Pass *pass = study_ride(study, which, (Pass){&scoring_pass, request, NULL});
    Scan *scan = &study->scans[which];
    scan->design = job->design;
    scan->precise |= scoring_needs_precision(request);
    scan->state_bytes = scoring_state_bytes(request);
    TRY(executor_run(&job->executor, scan, job->arena));
    study->tallies[role] = scan->tally;
    *state = *(ScoringState *)pass->state;
    return TAUT_OK;
}

static taut_status scan_two_sources(Study *study) {
    ScoringState training;
    TRY(scan_rows(study, ROLE_TRAIN, &training));
    design_stop_learning(study->job->design);
    TRY(scan_rows(study, ROLE_TEST, &study->scored));
    for (size_t model = 0; model < study->model_count; model++)
        study->scored.errors[model][ROLE_TRAIN] = training.errors[model][ROLE_TRAIN];
    return TAUT_OK;
}

static taut_status fail_for_want_of_test_rows(const Study *study) {
    const Job *job = study->tester;
    const Tally *tally = &study->tallies[ROLE_TEST];
    if (subset_is_empty(study->split.folds[0].train))
        return explain_no_rows(job, tally);
    const char *missing = explain_missing(job, tally);
    if (*missing)
        error_set(job->error, TAUT_BAD_DATA,
                  "no test row can be scored: none is complete, and the table lacks cells in %s\n"
                  "leave the emptiest columns out of the formula",
                  missing);
    else
        error_set(job->error, TAUT_BAD_DATA, "no test row can be scored: %s",
                  tally->zero_weight ? "each has a weight of 0"
                  : tally->excluded  ? "none passes --where"
                                     : "the table has no rows");
    return source_locate(job->executor.source, 0, 0, job->error);
}

static taut_status check_unscored(const Study *study) {
    const Job *job = study->tester;
    Errors test = {0};
    for (size_t fold = 0; fold < study->split.fold_count; fold++)
        errors_merge(&test, &study->scored.errors[fold][ROLE_TEST]);
    if (test.unscored == 0)
        return test.rows > 0 ? TAUT_OK : fail_for_want_of_test_rows(study);
    const char *reason = study->split.summary.leave_one_out
                             ? "a level or a value that no other row has"
                             : arena_print(job->arena, "a level that the fit never saw, such as %s",
                                           explain_unseen(job, test.unseen));
    TRY(arena_check(job->arena, job->error));
    if (test.rows == 0) {
        error_set(job->error, TAUT_BAD_DATA,
                  "no test row can be scored: each has %s\n"
                  "leave that column out of the formula, or split the rows another way",
                  reason);
        return source_locate(job->executor.source, 0, 0, job->error);
    }
    notes_add(job->notes, NOTE_UNSEEN_LEVEL, "%s of %s test rows %s %s, and %s not scored.",
              grouped(test.unscored).text, grouped(test.rows + test.unscored).text,
              plural(test.unscored, "has", "have"), reason, plural(test.unscored, "is", "are"));
    return TAUT_OK;
}

taut_status study_score(Study *study) {
    Job *job = study->job;
    TRY(study->tester == job ? scan_rows(study, ROLE_TEST, &study->scored)
                             : scan_two_sources(study));
    TRY(check_unscored(study));
    study->draws = study->rows = draws_of_rows(study->scored.row_products);
    if (!rows_are_dependent(&study->split))
        return TAUT_OK;
    return draws_of_slices(job->arena, &study->scored.slices,
                           split_is_ordered(&study->split.summary), &study->draws, job->error);
}
