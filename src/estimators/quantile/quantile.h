/* Exact quantile regression, of which least absolute deviations is the median. Both steps start
 * from a fit that least squares has filled in. */
#pragma once

#include "model/fit.h"
#include "scan/errors.h"

/* Replaces the plane of each fit that has a quantile loss with the optimum on its rows, and fills
 * in its certificate and baseline. The new plane has centres of its own: a mean that an outlier has
 * dragged away would cost it digits. */
taut_status quantile_fit(Job *job, const FitGroup *group);

/* The baseline alone, for a fit whose coefficients were given. */
taut_status quantile_find_baseline(Job *job, Fit *fit);

/* The model's errors on its own rows, without a pass. Returns false if they need one. */
bool quantile_training_errors(const Design *design, const Fit *fit, Errors *errors);

/* For the fit that will be reported: notes an optimum that is not unique, and adds standard errors
 * of the fit's kind or a note that says why there are none. */
taut_status quantile_infer(Job *job, Fit *fit);
