/* A study fits each of some models to each fold of one split, and scores them all on the same rows.
 * However many there are, least squares needs one scan to fit them and one to score them. */
#pragma once

#include "evaluate/scoring.h"

/* Without a test file, the training and the test rows are scored by the same scan. */
typedef enum { SCAN_FITTING, SCAN_TRAINING, SCAN_TESTING, SCAN_COUNT } StudyScan;

enum { MOST_PASSES = 5 }; /* in a scan: scoring, drift, charts, a curve and held-out lines */

/* It must not be moved. */
typedef struct {
    Job *job;
    Job *tester; /* the job on the source that has the test rows: `job` or `file_job` */
    Job file_job;
    Split split;
    Loss ranking;

    size_t model_count;
    Fit *fits; /* for each model: one for each fold and then, if `refits`, one of all rows */
    bool refits;

    Scan scans[SCAN_COUNT]; /* to begin with, only what the passes that ride them ask for */
    Pass passes[SCAN_COUNT][MOST_PASSES];
    ScoringRequest requests[ROLE_COUNT];

    /* Found by study_score */
    Tally tallies[ROLE_COUNT]; /* of each role's source */
    ScoringState scored;
    Draws rows;  /* the held-out rows, as if they were independent */
    Draws draws; /* those that are: the same, or groups, or blocks of time */
} Study;

/* Builds the job's design from `spec`, and cuts the split. There is a model for each formula under
 * each of the job's losses. */
taut_status study_plan(Study *study, Job *job, DesignSpec spec);

/* A study of one finished fit, with all the job's rows to test it. It needs only study_score. */
taut_status study_adopt(Study *study, Job *job, const Fit *fit);

/* Adds a pass to a scan. Its state is in the result once that scan has run. */
const Pass *study_ride(Study *study, StudyScan which, Pass pass);

taut_status study_fit(Study *study);

/* Fails if no held-out row can be scored, and adds a note if some cannot. */
taut_status study_score(Study *study);

static inline Fit *study_fold_fit(const Study *study, size_t model, size_t fold) {
    return &study->fits[model * (study->split.fold_count + study->refits) + fold];
}

/* The fit to report and save. */
static inline Fit *study_final_fit(const Study *study, size_t model) {
    return study_fold_fit(study, model, study->split.fold_count + study->refits - 1);
}

/* A fold as the scan of a role's rows sees it: a test file holds no training rows. */
Fold study_fold(const Study *study, size_t fold, Role role);

/* A model's errors, with its folds pooled. */
Scores study_scores(const Study *study, size_t model);

/* Sets the result's scores, folds and levels. */
taut_status study_report(const Study *study, size_t model, taut_result *result);
