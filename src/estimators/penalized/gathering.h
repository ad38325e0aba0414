/* The pass of a group of penalized fits. A tall table gives a Gram state for each part that the
 * folds' cuts make. If the rows take less room than those would, they are kept instead. */
#pragma once

#include "estimators/penalized/segments.h"
#include "scan/sums.h"

/* It must not be moved. */
typedef struct {
    const FitGroup *group;
    TuningFolds *folds; /* for each fit */
    SumsRequest sums;
    KeepRequest keep;
    Pass pass;
} Gathering;

/* As Estimator.plan. */
taut_status gathering_plan(Job *job, const FitGroup *group, Gathering *gathering, Scan *scan);

/* Once the pass has run: the segments of one of the fits. */
taut_status gathering_segments(Job *job, const Gathering *gathering, size_t fit, Arena *arena,
                               Segments *segments);

/* If a fit's values turn out to need scaling, or their low words, reads the rows again. Then every
 * fit must start afresh. */
taut_status gathering_improve(Job *job, Gathering *gathering, const Layout *layout, bool *again);
