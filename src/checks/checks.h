/* The notes that a careful statistician would make on a scored study. Each has a file of its own,
 * and docs/evaluation.md states their thresholds. */
#pragma once

#include "evaluate/study.h"

typedef struct {
    Study *study;
    struct Case *cases; /* for each model */
} Checks;

/* Once the study is fitted: adds what the checks need to its scoring. `results` has one for each
 * model. */
taut_status checks_plan(Checks *checks, Study *study, taut_result *results);

/* Once the results have their scores: adds the notes. */
taut_status checks_run(const Checks *checks);

/* The same for a study of a finished fit, by the checks that need only its test errors. */
void checks_run_on_scores(const Study *study, taut_result *result);

/* If rows that have a time were split at random or in file order: its column. Otherwise NULL. */
const char *hidden_time_column(const Study *study);
