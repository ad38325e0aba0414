/* The learning curve: errors on a fixed test set, as the training set grows. */
#pragma once

#include "evaluate/study.h"

/* For a scored study of one model on a single split. */
taut_status curve_trace(const Study *study, taut_result *result);
