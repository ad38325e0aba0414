/* From sums of errors to the figures that users read. With weights, every mean is weighted. */
#pragma once

#include "model/measure.h"
#include "scan/errors.h"

extern const taut_metrics METRICS_UNDEFINED;

/* `sums` are the model's or the baseline's, and `scale` is the target's. There is a check loss
 * unless `quantile` is NaN. */
taut_metrics metrics_of(const Errors *errors, ErrorSums sums, double quantile, double scale);

/* The model's, with the figures that only held-out rows have, apart from those of intervals. */
taut_metrics metrics_of_held_out(const Errors *errors, double quantile, double scale);

/* The model's on all the rows, with the baseline's prediction for those that are unscored. */
taut_metrics metrics_with_unscored(const Errors *errors, double quantile, double scale);

void metrics_set_squared_error(taut_metrics *metrics, double mean_square, double scale);
