/* One penalized fit, from its segments: choosing the penalty's strength, and proving the answer. */
#pragma once

#include "estimators/penalized/path.h"

typedef enum {
    TUNED_FIT,
    TUNED_TOO_FEW,      /* no fold has both training and test rows */
    TUNED_OUT_OF_RANGE, /* of a double */
    TUNED_UNSTABLE,     /* the optimality conditions do not hold */
} TunedOutcome;

typedef struct {
    TunedOutcome outcome;
    TrainingSet training; /* all the rows */
    size_t step;          /* of the path */
    double lambda;
    double *coefficients; /* in the working basis */
    size_t nonzero;       /* of those that are penalized */
    double residual_sum;

    /* If the strength was tuned */
    size_t fold_count;
    taut_penalty_step *steps;
    Matrix path; /* the coefficients at each step, in the units in which they are penalized */
} Tuned;

/* All that it points to is in `arena`. */
taut_status tune(Arena *arena, const Segments *segments, Penalty penalty, Tuned *tuned,
                 taut_error *error);
