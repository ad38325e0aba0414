/* From sums of errors to the figures that users read. With weights, every mean is weighted. */
#pragma once

#include "model/measure.h"
#include "scan/errors.h"

extern const taut_metrics METRICS_UNDEFINED;

/* `sums` are the model's or the baseline's, and `scale` is the target's. There is a check loss
 * unless `quantile` is NaN. */
taut_metrics metrics_of(const Errors *errors, ErrorSums sums, double quantile, double scale);

void metrics_set_squared_error(taut_metrics *metrics, double mean_square, double scale);
