/* Further passes for the fits whose normal equations left some digits in doubt. */
#pragma once

#include "estimators/squares/normal.h"

/* `verdicts` has an entry for each of the group's fits. */
taut_status refine_fits(Job *job, const FitGroup *group, const Verdict *verdicts);
