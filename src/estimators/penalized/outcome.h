/* What a penalized fit leaves behind, once its sums are gone. */
#pragma once

#include "estimators/penalized/tuning.h"
#include "model/model.h"

/* Its Fit.work. */
typedef struct {
    taut_penalty penalty;
    PenaltyTraces traces;
    Suspects suspects;
    double residual_sum;
} Outcome;

/* Fills in the fit, in the job's scratch memory. */
taut_status outcome_publish(const Job *job, Loss loss, const Segments *segments, const Tuned *tuned,
                            Fit *fit);
