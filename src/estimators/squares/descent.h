/* Least squares by gradient descent: `--solver gd`. */
#pragma once

#include "estimators/squares/normal.h"

/* The mean squared error before the first step, and after each one. */
typedef struct {
    double *losses;
    size_t count;
} LossHistory;

/* Gives the fit's predictor the coefficients that descent finds. Of the factorisation it uses only
 * which columns are aliased. */
taut_status descend(Job *job, Fit *fit, LossHistory *history);
