/* Running a study. study_report.c turns what it finds into results. */
#include "evaluate/study.h"

#include "model/conflicts.h"
#include "model/explain.h"
#include "model/units.h"
#include "numeric/distributions.h"

static taut_status start(Study *study, Job *job, size_t model_count, Loss first) {
    *study = (Study){
        .job = job,
        .executors = {&job->executor, &job->executor},
        .ranking = first.estimator->measure,
        .ranking_quantile = first.quantile,
        .model_count = model_count,
        .models = NEW(job->scratch, StudyModel, model_count),
        .groups = NEW(job->scratch, FitGroup, model_count),
    };
    return arena_check(job->scratch, job->error);
}

taut_status study_plan(Study *study, Job *job, const DesignSpec *specs, size_t count) {
    const Settings *settings = &job->settings;
    if (job->options.keep && !job->options.held_out.write)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--keep copies columns beside the held-out predictions\nadd --output FILE");
    TRY(start(study, job, count * settings->loss_count, settings->losses[0]));
    TRY(split_choose(job, &study->split));
    const Design *design = NULL;
    for (size_t s = 0, model = 0; s < count; s++) {
        DesignSpec spec = specs[s];
        spec.key = study->split.key;
        spec.second_key = study->split.second_key;
        TRY(job_build_design(job, spec, design, &design));
        if (design->sibling)
            TRY(units_reconcile(job, design->sibling, design));
        TRY(terms_refuse_leak(&design->terms, job->error));
        if (study->split.summary.leave_one_out && design_learns(design))
            return FAIL(job->error, TAUT_BAD_USAGE,
                        "--folds loo makes one fit, so each held-out row would help to set %s\n"
                        "use --folds 10, which fits each fold anew",
                        design->spec.impute ? "what --impute fills in" : "the knots of ns()");
        for (size_t loss = 0; loss < settings->loss_count; loss++, model++) {
            study->models[model] = (StudyModel){.designs = {design, design}};
            study->groups[model] = (FitGroup){design, .loss = settings->losses[loss]};
            TRY(loss_suit_design(job, design, &study->groups[model].loss));
        }
    }
    if (job->options.test_source) {
        study->executors[ROLE_TEST] = &study->file_executor;
        study->file_executor = job->executor;
        study->file_executor.source = job->options.test_source;
    }
    return TAUT_OK;
}

static taut_status take_new_key(Study *study) {
    const Design *design = NULL;
    for (size_t model = 0; model < study->model_count; model++) {
        DesignSpec spec = study->groups[model].design->spec;
        spec.key.origin = study->split.key.origin;
        TRY(job_build_design(study->job, spec, design, &design));
        study->models[model] = (StudyModel){.designs = {design, design}};
        study->groups[model].design = design;
    }
    return TAUT_OK;
}

taut_status study_cut(Study *study) {
    Job *job = study->job;
    const Split *split = &study->split;
    TRY(split_cut(job, study->groups->design, &study->split));
    if (split->key.origin.high != 0) {
        TRY(take_new_key(study));
        TRY(split_cut(job, study->groups->design, &study->split));
    }
    study->refits = split->fold_count > 1 || (job->options.refit && !split->summary.leave_one_out);
    for (FitGroup *group = study->groups; group < study->groups + study->model_count; group++) {
        group->keys = split->keys.overview ? &split->keys : NULL;
        group->count = split->fold_count + study->refits;
        group->fits = NEW(job->scratch, Fit, group->count);
        TRY(arena_check(job->scratch, job->error));
        for (size_t fold = 0; fold < group->count; fold++)
            group->fits[fold].rows =
                fold < split->fold_count ? split->folds[fold].train : EVERY_ROW;
    }
    return TAUT_OK;
}

taut_status study_set_tests_apart(Study *study) {
    Job *job = study->job;
    for (size_t model = 0; model < study->model_count; model++) {
        const Design *fitted = study->groups[model].design;
        DesignSpec spec = fitted->spec;
        if (!study->split.summary.leave_one_out)
            spec.cluster = NULL; /* otherwise it tells which rows were fitted */
        if (study_has_test_file(study))
            spec.key = (KeySpec){.kind = KEY_NONE}; /* any other ordered the training rows */
        spec.variant = study->models[model].errors_compound ? model + 1 : 0;
        spec.schema = job->executor.source->schema;
        spec.trained_columns = study_has_test_file(study) ? spec.schema.count : 0;
        TRY(design_apply(job->arena, fitted, spec, &study->models[model].designs[ROLE_TEST],
                         job->error));
    }
    return TAUT_OK;
}

/* Another file needs a design of its own. So may clustered errors, since a test row needs no
 * cluster. */
taut_status study_fit(Study *study) {
    Job *job = study->job;
    TRY(fit_groups(job, study->groups, study->model_count, &study->fitting));
    for (size_t model = 0; model < study->model_count; model++) {
        const FitGroup *group = &study->groups[model];
        study->models[model].designs[ROLE_TRAIN] = group->design;
        study->models[model].designs[ROLE_TEST] = group->design;
        study->models[model].tallies[ROLE_TRAIN] = group->tally;
    }
    bool apart = study_has_test_file(study);
    for (const FitGroup *group = study->groups; group < study->groups + study->model_count; group++)
        apart |= group->design->cluster_count > 0 && group->tally.dropped > 0;
    return apart ? study_set_tests_apart(study) : TAUT_OK;
}

taut_status study_adopt(Study *study, Job *job, const Design *design, Loss loss,
                        Predictor predictor) {
    TRY(start(study, job, 1, loss));
    Fold fold = {NO_ROWS, EVERY_ROW};
    Fit fit = {.predictor = predictor};
    study->split = (Split){.summary.kind = SPLIT_FILE,
                           .fold_count = 1,
                           .folds = NEW_COPY(job->scratch, Fold, &fold, 1)};
    *study->models = (StudyModel){.designs = {design, design}};
    *study->groups = (FitGroup){design, loss, NEW_COPY(job->scratch, Fit, &fit, 1), .count = 1};
    return arena_check(job->scratch, job->error);
}

taut_status study_view_folds(const Study *study, size_t model, Role role, Pass *pass) {
    size_t count = study->split.fold_count;
    View *views = NEW_RAW(study->job->scratch, View, count);
    TRY(arena_check(study->job->scratch, study->job->error));
    for (size_t fold = 0; fold < count; fold++)
        views[fold] = study_view(study, model, study_fold_fit(study, model, fold), role);
    pass->view = views[0];
    pass->more_views = views + 1;
    pass->more_view_count = count - 1;
    return TAUT_OK;
}

Fold study_fold(const Study *study, size_t fold, Role role) {
    Fold rows = study->split.folds[fold];
    if (!study_scores_apart(study))
        return rows;
    return role == ROLE_TRAIN ? (Fold){rows.train, NO_ROWS} : (Fold){NO_ROWS, rows.test};
}

/* Without row i the residual sum S falls by some d, and the row is inside its interval if
 * d <= t² (S - d) / degrees. */
static double greatest_fall(const Predictor *predictor, double level) {
    double degrees = (double)predictor->df_residual - 1;
    double t = t_quantile((1 + level) / 2, degrees);
    return t * t * predictor->residual_sum / (degrees + t * t);
}

static taut_status prepare_fit(const Study *study, const Fit *fit, ScoredFit *scored) {
    const Job *job = study->job;
    Predictor *predictor = &scored->predictor;
    *scored = (ScoredFit){fit->predictor, NAN, fit->weight, NAN};
    if (!study->split.summary.leave_one_out) {
        if (predictor_has_intervals(predictor))
            scored->squared_reach = pow(predictor_reach(predictor, job->settings.level), 2);
        if (predictor_has_intervals(predictor) && predictor->linear.each)
            TRY(predictor_prepare_intervals(job->scratch, predictor, job->settings.level,
                                            job->error));
        return TAUT_OK;
    }
    scored->greatest_fall = greatest_fall(predictor, job->settings.level);
    if (!isnan(scored->greatest_fall))
        scored->squared_reach = pow(predictor_reach(predictor, job->settings.level), 2);
    /* Every row's leverage is needed, so the inverse is made quick to read. */
    Team team = job_team(job);
    return inverse_expand(job->scratch, &predictor->inverse, &team, job->error);
}

static bool rows_are_dependent(const Split *split) {
    return split_is_ordered(&split->summary) || split->summary.kind == SPLIT_GROUP;
}

static taut_status plan_scoring(const Study *study, Role role, ScoringRequest *request) {
    const Split *split = &study->split;
    Arena *arena = study->job->scratch;
    *request = (ScoringRequest){
        .model_count = study->model_count,
        .fold_count = split->fold_count,
        .folds = NEW(arena, Fold, split->fold_count),
        .losses = NEW(arena, RowLoss, study->model_count),
        .fits = NEW(arena, ScoredFit, study->model_count * split->fold_count),
        .ranking = measure_row_loss(study->ranking, study->ranking_quantile),
        .leave_one_out = split->summary.leave_one_out,
        .sliced = {NAN, NAN},
        .needs_lines = study->needs_lines && role == ROLE_TEST,
    };
    TRY(arena_check(arena, study->job->error));
    for (size_t fold = 0; fold < split->fold_count; fold++)
        request->folds[fold] = study_fold(study, fold, role);
    ScoredFit *next = request->fits;
    for (size_t model = 0; model < study->model_count; model++) {
        request->losses[model] = loss_of_rows(study->groups[model].loss);
        for (size_t fold = 0; fold < split->fold_count; fold++) {
            Fit fit = *study_fold_fit(study, model, fold);
            if (study->models[model].errors_compound || study->ignores_intervals)
                fit.predictor.df_residual = 0;
            TRY(prepare_fit(study, &fit, next++));
        }
    }
    const Fold *last = &split->folds[split->fold_count - 1];
    if (split->summary.gap > 0)
        request->gap = (Interval){last->train.keys.to, last->test.keys.from, false};
    if (rows_are_dependent(split))
        request->sliced = (KeyRange){fmax(split->folds[0].test.keys.from, split->keys.least),
                                     split->keys.greatest};
    return TAUT_OK;
}

static taut_status scan_rows(Study *study, Role role, ScoringState *state) {
    Job *job = study->job;
    size_t folds = study->split.fold_count;
    size_t count = study->model_count * folds;
    View *views = NEW_RAW(job->scratch, View, count);
    Tally *tallies = NEW_RAW(job->scratch, Tally, count);
    TRY(plan_scoring(study, role, &study->requests[role]));
    for (size_t at = 0; at < count; at++)
        views[at] =
            study_view(study, at / folds, study_fold_fit(study, at / folds, at % folds), role);
    Pass pass = {&scoring_pass, &study->requests[role],     views[0], views + 1,
                 count - 1,     .more_tallies = tallies + 1};
    scan_add(study_scan(study, role), &pass);
    TRY(executor_run(study->executors[role], study_scan(study, role), job->scratch));
    tallies[0] = pass.tally;
    for (size_t model = 0; model < study->model_count; model++)
        study->models[model].tallies[role] = tallies[model * folds];
    *state = *(ScoringState *)pass.state;
    return TAUT_OK;
}

static taut_status scan_apart(Study *study) {
    ScoringState training;
    TRY(scan_rows(study, ROLE_TRAIN, &training));
    study->file_executor.scans_run = study->job->executor.scans_run;
    TRY(scan_rows(study, ROLE_TEST, &study->scored));
    for (size_t at = 0; at < study->model_count * study->split.fold_count; at++)
        study->scored.errors[at][ROLE_TRAIN] = training.errors[at][ROLE_TRAIN];
    return TAUT_OK;
}

/* It speaks of the model that lacks the most rows. */
static taut_status fail_without_test_rows(const Study *study) {
    const Executor *executor = study->executors[ROLE_TEST];
    const StudyModel *model = study->models;
    for (const StudyModel *other = model; other < study->models + study->model_count; other++)
        if (other->tallies[ROLE_TEST].dropped > model->tallies[ROLE_TEST].dropped)
            model = other;
    const Tally *tally = &model->tallies[ROLE_TEST];
    if (subset_is_empty(study->split.folds[0].train))
        return explain_no_rows(executor, model->designs[ROLE_TEST], tally);
    const char *missing = explain_missing(executor->arena, model->designs[ROLE_TEST], tally);
    if (*missing)
        return FAIL_TABLE(
            executor,
            "no test row can be scored: none is complete, and the table lacks cells in %s\n"
            "leave the emptiest columns out of the formula",
            missing);
    return FAIL_TABLE(executor, "no test row can be scored: %s",
                      tally->zero_weight ? "each has a weight of 0"
                      : tally->excluded  ? "none passes --where"
                                         : "the table has no rows");
}

static taut_status check_unscored(const Study *study) {
    const Job *job = study->job;
    Errors test = study_test_errors(study, 0);
    if (test.unscored == 0)
        return test.rows > 0 ? TAUT_OK : fail_without_test_rows(study);
    const Design *design = study->models[test.unseen.model].designs[ROLE_TEST];
    const char *reason = study->split.summary.leave_one_out
                             ? "a level or a value that no other row has"
                             : explain_unseen(job->scratch, design, test.unseen);
    TRY(arena_check(job->scratch, job->error));
    if (test.rows == 0)
        return FAIL_TABLE(study->executors[ROLE_TEST],
                          "no test row can be scored: each has %s\n"
                          "leave that column out of the formula, or split the rows another way",
                          reason);
    notes_add(job->notes, NOTE_UNSEEN_LEVEL, "%s of %s test rows %s %s, and %s not scored.%s",
              grouped(test.unscored).text, grouped(test.rows + test.unscored).text,
              plural(test.unscored, "has", "have"), reason, plural(test.unscored, "is", "are"),
              study->split.summary.leave_one_out ? "" : explain_cure(design, test.unseen));
    return TAUT_OK;
}

static void note_unshared_rows(const Study *study) {
    int64_t lost = study->scored.unshared_rows;
    if (lost == 0)
        return;
    Errors test = study_test_errors(study, 0);
    notes_add(study->job->notes, NOTE_DROPPED_ROWS,
              "%s of %s test rows %s a cell that only some of the formulas need, so no model is "
              "scored on %s. Each model is still fitted on all the training rows that it can use.",
              grouped(lost).text, grouped(lost + test.rows + test.unscored).text,
              plural(lost, "lacks", "lack"), plural(lost, "it", "them"));
}

taut_status study_score(Study *study) {
    Job *job = study->job;
    TRY(study_scores_apart(study) ? scan_apart(study)
                                  : scan_rows(study, ROLE_TEST, &study->scored));
    TRY(check_unscored(study));
    note_unshared_rows(study);
    study->draws = study->rows = draws_of_rows(study->scored.row_products);
    if (!rows_are_dependent(&study->split))
        return TAUT_OK;
    return draws_of_slices(job->scratch, &study->scored.slices,
                           split_is_ordered(&study->split.summary), &study->draws, job->error);
}
