/* The notes that a careful statistician would make on a scored study. docs/evaluation.md states
 * their thresholds. drift.h has one more. */
#pragma once

#include "evaluate/study.h"

/* leak, overfit and no_skill, for a model whose scores are in `result`. */
void check_model(const Study *study, size_t model, taut_result *result);

/* If dated rows were split at random or in file order, splits them by time too, and adds
 * hidden_time to each of `models` that then scores clearly worse. */
taut_status check_hidden_time(Study *study, taut_result *models);

/* The column that it would split by, or NULL. */
const char *hidden_time_column(const Study *study);

/* ---- What the checks share ------------------------------------------------------------------ */

/* One-sided. They do not follow --level, so that a note means the same in every run. */
static const double SURE_OF_HARM = 0.975;
static const double SURE_OF_SKILL = 0.95;

/* The logarithm of a model's test error, in the measure of its loss. */
Estimate log_test_error(const Study *study, size_t model);

/* Whether the test error is no more than what a perfect fit leaves. */
bool is_only_rounding(Loss loss, const Scores *scores);

/* A figure for a note. */
Grouped three_digits(double value);
