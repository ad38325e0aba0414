/* How far a least-squares solution can be trusted. */
#pragma once

#include "estimators/squares/least_squares.h"

/* Relative errors to be expected, at worst. */
typedef struct {
    double coefficients; /* against the larger of a coefficient and its entry in `scales` */
    double std_errors;
    double residual_sum;
    double residuals;      /* computed row by row from the coefficients */
    double residual_floor; /* not relative: what such residuals may add up to in a perfect fit */
} SolutionError;

SolutionError solution_error(const LeastSquares *solution, const ColumnNoise *noise,
                             const double *scales);
