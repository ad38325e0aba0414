/* Checks of a fit's assumptions: `fit --diagnostics`. */
#pragma once

#include "evaluate/result.h"

/* For a fit on every row. It costs one scan. */
taut_status diagnose(Job *job, const Fit *fit, Diagnostics **diagnostics);
