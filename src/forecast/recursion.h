/* Predicting rows whose lags of the target are themselves predictions.
 *
 * From an origin on, a series' targets are unknown. Its rows are predicted in order of time, and
 * each prediction stands in for the target in the lags of later rows. Series are independent, so a
 * step is taken in many at once, as one batch. */
#pragma once

#include "forecast/lags.h"

/* In ticks. Targets are known before `origin`, and the rows from `from` up to `to` are wanted. */
typedef struct {
    double origin, from, to;
    size_t fold;
} Window;

/* What stood in the way of predictions. */
typedef struct {
    const Design *design; /* as it was applied, which the rest refers to */
    Tally tally;
    /* Of the complete rows that have no prediction, the first among the lags' `ends`. */
    size_t obstructed; /* NO_POSITION if there is none */
    Obstacle obstacle;
} Hindrances;

typedef struct {
    const Design *design;  /* that was fitted */
    const Fit *fits;       /* for each fold */
    const Window *windows; /* in order of time, within the lags' `ends` */
    size_t window_count;

    /* Unless `variant` is 0, each lag keeps the values that it took, for requests with that
     * variant. It counts from 1 to `variant_count`. */
    size_t variant, variant_count;
    /* Optional, for each of the lags' `ends`: predictions of the left side, and as they are
     * reported. */
    double *left_sides, *predictions;
    Hindrances *hindrances; /* optional */
} Recursion;

taut_status recursion_run(Lags *lags, const Recursion *recursion);

/* Refuses lags of the target that would have to be filled with something other than the target. */
taut_status recursion_check(const Design *design, Loss loss, taut_error *error);
