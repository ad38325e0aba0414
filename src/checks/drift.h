/* Noticing test rows whose features are unlike the training rows'. It shares the study's own scans.
 * Of a backtest it looks at the last window. A random split or cross-validation has no drift to
 * find. */
#pragma once

#include "checks/profile.h"
#include "evaluate/study.h"

/* For one model. */
typedef struct {
    ProfileRequest requests[ROLE_COUNT];
    Pass passes[ROLE_COUNT]; /* zeroed if the split cannot drift */
} Drift;

/* Call these before study_fit, before study_score and after it. */
taut_status drift_watch_training(Drift *drift, Study *study, size_t model);
void drift_watch_test(Drift *drift, Study *study, size_t model);
void drift_report(const Drift *drift, const Study *study, Notes *notes);
