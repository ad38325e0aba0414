/* Standard errors that allow for unequal spread, or for related rows within clusters. */
#pragma once

#include "estimators/squares/normal.h"
#include "estimators/squares/squares.h"
#include "model/model.h"

/* For a fit with residual degrees of freedom, and any kind but SE_CLASSICAL. Where they are
 * undefined, a note says why. `wald` is the statistic of wald.h over the count of slopes. */
taut_status robust_covariance(Job *job, const SquaresFit *fit, SquaresStdErrors kind,
                              Inference *inference, double *wald);
