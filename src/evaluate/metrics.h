/* From sums of errors to the figures that users read. With weights, every mean is weighted. */
#pragma once

#include "evaluate/result.h"
#include "scan/errors.h"

Scores scores_undefined(void);

/* `errors` has an entry for each role. */
Scores scores_of(const Design *design, const Fit *fit, const Errors *errors);

/* A least-squares fit's training error, which needs no pass. It lacks the MAE. */
taut_metrics metrics_of_squares(const Design *design, const Fit *fit);
