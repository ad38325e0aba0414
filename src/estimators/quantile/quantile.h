/* Exact quantile regression, of which least absolute deviations is the median. A fit starts from
 * least squares, and ends with a certificate that it is optimal. docs/quantile.md has the method.
 *
 *   plane   the fitted values x . b, for some coefficients b
 *   point   a row in memory, in the coordinates of frame.h
 *   pull    a row's part in the loss's downhill slope: w q above the plane, and w (q - 1) below
 *   vertex  a plane through as many points as it has coefficients */
#pragma once

#include "model/estimator.h"

extern const Estimator LEAST_ABSOLUTE, QUANTILE;

/* As Estimator.training_errors. */
bool quantile_training_errors(const Fit *fit, Loss loss, taut_metrics *metrics);
