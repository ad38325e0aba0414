/* The notes that a careful statistician would make on a scored study. docs/evaluation.md states
 * their thresholds. drift.h has one more. */
#pragma once

#include "evaluate/study.h"

/* leak, overfit and no_skill, for a model whose scores are in `result`. */
void check_model(const Study *study, size_t model, taut_result *result);

/* If dated rows were split at random, splits them by time too, and adds hidden_time to each of
 * `models` that then scores clearly worse. */
taut_status check_hidden_time(Study *study, taut_result *models);

/* Three significant digits, for a note's evidence. */
Grouped evidence(double value);
