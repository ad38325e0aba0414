/* A study fits each of some models to each fold of one split, and scores them all on the same rows.
 * However many there are, least squares needs one scan to fit them and one to score them. */
#pragma once

#include "evaluate/scoring.h"

/* A formula under a loss. */
typedef struct {
    const Design *designs[ROLE_COUNT]; /* the same, unless the roles are scored apart */
    Tally tallies[ROLE_COUNT];
    bool errors_compound; /* its test rows' lags are its own predictions */
} StudyModel;

/* It must not be moved. */
typedef struct {
    Job *job;
    Executor *executors[ROLE_COUNT]; /* the job's own, but for a test file */
    Executor file_executor;
    Split split;
    const Measure *ranking;
    double ranking_quantile;

    size_t model_count;
    StudyModel *models;
    /* For each model: a fit for each fold and then, if `refits`, one of all rows. */
    FitGroup *groups;
    bool refits;
    bool ignores_intervals; /* of the fits: their coverage is not measured */
    bool needs_lines;       /* of the worst test rows, which may cost a prescan */

    /* Others may add passes to these before they run. See study_scan. */
    Scan fitting, scoring[ROLE_COUNT];
    ScoringRequest requests[ROLE_COUNT];

    /* Found by study_score */
    ScoringState scored;
    Draws rows;  /* the held-out rows, as if they were independent */
    Draws draws; /* the independent units: rows, groups, or blocks of time */
} Study;

/* Chooses the split, and builds a design for each of `specs`. There is a model for each under each
 * of the job's losses. */
taut_status study_plan(Study *study, Job *job, const DesignSpec *specs, size_t count);

/* Finds the folds. It is the study's first scan. */
taut_status study_cut(Study *study);

taut_status study_fit(Study *study);

/* Gives the test rows of each fitted model a design of their own. */
taut_status study_set_tests_apart(Study *study);

/* A study of one finished fit, with all the job's rows to test it. It needs only study_score. */
taut_status study_adopt(Study *study, Job *job, const Design *design, Loss loss,
                        Predictor predictor);

/* Fails if no held-out row can be scored, and adds a note if some cannot. */
taut_status study_score(Study *study);

/* Once it is fitted: whether training and test rows need a scan each. */
static inline bool study_scores_apart(const Study *study) {
    return study->models->designs[ROLE_TRAIN] != study->models->designs[ROLE_TEST];
}

static inline bool study_has_test_file(const Study *study) {
    return study->executors[ROLE_TEST] != study->executors[ROLE_TRAIN];
}

/* The scan that scores a role's rows. */
static inline Scan *study_scan(Study *study, Role role) {
    return &study->scoring[study_scores_apart(study) ? role : ROLE_TEST];
}

static inline Fit *study_fold_fit(const Study *study, size_t model, size_t fold) {
    return &study->groups[model].fits[fold];
}

/* The fit to report and save. */
static inline Fit *study_final_fit(const Study *study, size_t model) {
    return study_fold_fit(study, model, study->groups[model].count - 1);
}

/* Of the target, in the sums that draws are made from. */
static inline double study_scale(const Study *study) {
    return predictor_scale(&study->groups->fits->predictor);
}

/* How the scan of a role's rows must see them for one of a model's fits to apply. */
static inline View study_view(const Study *study, size_t model, const Fit *fit, Role role) {
    return layout_view(&fit->predictor.linear.layout, study->models[model].designs[role]);
}

/* Gives a pass that view for each fold. */
taut_status study_view_folds(const Study *study, size_t model, Role role, Pass *pass);

/* A fold as the scan of a role's rows sees it: if they are scored apart, without the other's. */
Fold study_fold(const Study *study, size_t fold, Role role);

/* A model's errors, with its folds pooled. */
Scores study_scores(const Study *study, size_t model);

Errors study_test_errors(const Study *study, size_t model);

/* Sets the result's scores, folds and levels. */
taut_status study_report(const Study *study, size_t model, taut_result *result);
