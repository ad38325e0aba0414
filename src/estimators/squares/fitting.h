/* The passes of least squares, for the estimator itself and for those that start from it. */
#pragma once

#include "estimators/squares/normal.h"
#include "scan/sums.h"

/* Set the first three fields and leave the rest zeroed. It must not be moved. */
typedef struct {
    bool reported;  /* least squares is the answer, and not a start whose last digits are idle */
    bool sums_only; /* the fits get their layouts and sums, and another method solves them */
    /* Optional: a pass to go with the sums whenever they are gathered, under their view. Its state
     * lasts as long as theirs. */
    Pass *companion;

    double most_error; /* to be expected of an answer from the ordinary pass */
    SumsRequest request;
    Pass sums;
} SquaresFitting;

/* As Estimator.plan. */
taut_status squares_plan(Job *job, const FitGroup *group, SquaresFitting *fitting, Scan *scan);

/* As Estimator.fit. Each fit gets the predictor of least squares without its intervals, or of the
 * coefficients that were given. */
taut_status squares_fit(Job *job, FitGroup *group, SquaresFitting *fitting);
