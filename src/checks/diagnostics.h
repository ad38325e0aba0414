/* Checks of a fit's assumptions: `fit --diagnostics`. */
#pragma once

#include "evaluate/result.h"

/* For a fit on every row. It costs one scan, or two if the rows have times but are not in their
 * order. */
taut_status diagnose(Job *job, const Fit *fit, Diagnostics **diagnostics);
