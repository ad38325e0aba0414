/* Exact quantile regression, of which least absolute deviations is the median. Both steps start
 * from a fit that least squares has filled in. */
#pragma once

#include "model/fit.h"

/* Replaces the fit's plane with the optimum on its rows, and fills in the certificate. The new
 * plane has centres of its own: a mean that an outlier has dragged away would cost it digits. */
taut_status quantile_fit(Job *job, Fit *fit);

/* For the fit that will be reported: notes an optimum that is not unique, and adds standard errors
 * of the fit's kind or a note that says why there are none. */
taut_status quantile_infer(Job *job, Fit *fit);
