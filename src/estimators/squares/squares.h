/* Least squares. With X the model matrix, W the weights and y the target, one pass sums X'WX and
 * X'Wy, and the coefficients solve X'WX b = X'Wy. docs/numerics.md explains how that keeps its
 * digits. */
#pragma once

#include "model/estimator.h"

extern const Estimator LEAST_SQUARES;

/* Its kinds of standard error, as the estimator lists them. */
typedef enum { SE_CLASSICAL, SE_HC1, SE_HC3, SE_CLUSTER, SE_HAC } SquaresStdErrors;
extern const StdErrorKind SQUARES_STD_ERRORS[];
