/* Exact quantile regression, of which least absolute deviations is the median. A fit starts from
 * least squares, and ends with a certificate that it is optimal. docs/quantile.md has the method.
 */
#pragma once

#include "model/estimator.h"

extern const Estimator LEAST_ABSOLUTE, QUANTILE;

/* As Estimator.training_errors. */
bool quantile_training_errors(const Fit *fit, Loss loss, taut_metrics *metrics);
