/* Further passes for the fits whose normal equations left some digits in doubt. */
#pragma once

#include "estimators/squares/normal.h"

/* The fits have one view, and each has a verdict. Residual sums are left in doubt unless they are
 * to be `reported`. */
taut_status refine_fits(Job *job, SquaresFit *fits, const Verdict *verdicts, size_t count,
                        bool reported);
