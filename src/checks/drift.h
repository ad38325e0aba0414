/* Noticing test rows whose features are unlike the training rows'. It rides the study's own scans.
 * Of a backtest it looks at the last window. A random split or cross-validation has no drift to
 * find. */
#pragma once

#include "checks/profile.h"
#include "evaluate/study.h"

typedef struct {
    ProfileRequest requests[ROLE_COUNT];
    const Pass *passes[ROLE_COUNT]; /* NULL if the split cannot drift */
} Drift;

/* Call these before study_fit, before study_score and after it. */
taut_status drift_watch_training(Drift *drift, Study *study);
void drift_watch_test(Drift *drift, Study *study);
void drift_report(const Drift *drift, const Study *study);
