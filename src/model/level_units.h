/* --original with --each: every level smears over its own residuals. */
#pragma once

#include "model/estimator.h"

/* For a group whose fits have their Units: adds those of the levels. It costs two scans. */
taut_status level_units_learn(Job *job, FitGroup *group);

extern const PassKind level_sums_pass;
