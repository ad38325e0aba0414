/* Standard errors of slopes beside absorbed effects, with fixest's corrections for small samples.
 */
#pragma once

#include "estimators/absorbed/slopes.h"
#include "model/model.h"

/* The rows less the coefficients, both without the singletons. Every level counts as one, but for
 * a reference level in each factor after the first. */
int64_t residual_degrees(const SquaresFit *fit, const Census *census);

/* The fit's `work` is its Within. `wald` is the statistic for all the slopes over their count, or
 * NaN. */
taut_status absorbed_std_errors(Job *job, const Fit *fit, Inference *inference, double *wald);
