/* Standard errors that allow for unequal spread, or for related rows within clusters. */
#pragma once

#include "model/fit.h"

/* Sets the covariance, variance and test degrees of a least-squares fit with residual degrees of
 * freedom, for SE_HC1, SE_HC3 or SE_CLUSTER. Where they are undefined, a note says why.
 *
 * For a factor's columns only the diagonal of the covariance is worked out: nothing reports the
 * rest, which for thousands of levels would cost more than the fit. */
taut_status robust_covariance(Job *job, Fit *fit);
