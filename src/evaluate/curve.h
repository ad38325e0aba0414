/* The learning curve: errors on a fixed test set, as the training set grows. Its points are fitted
 * in a scan of their own, and measured in the study's. */
#pragma once

#include "evaluate/study.h"

enum { MOST_POINTS = 7 };

typedef struct {
    Fit fits[MOST_POINTS];
    size_t first, end; /* those in use, smallest first */
    Trial trials[ROLE_COUNT][MOST_POINTS];
    ErrorsRequest requests[ROLE_COUNT];
    View views[ROLE_COUNT][MOST_POINTS];
    Pass passes[ROLE_COUNT];
} Curve;

/* For a study of one model on a single split: before study_score, and after study_report. */
taut_status curve_plan(Curve *curve, Study *study);
taut_status curve_report(const Curve *curve, const Study *study, taut_result *result);
