/* Standard errors that allow for unequal spread, or for related rows within clusters. */
#pragma once

#include "model/fit.h"

/* Sets the variances and test degrees of a least-squares fit with residual degrees of freedom, for
 * SE_HC1, SE_HC3 or SE_CLUSTER. Where they are undefined, a note says why. */
taut_status robust_covariance(Job *job, Fit *fit);
