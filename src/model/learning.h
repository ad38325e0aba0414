/* Finding what design/learnt.h describes, for each fit from its own rows. */
#pragma once

#include "model/estimator.h"

/* Sets `learnt` in each group whose design learns and that lacks it. A group's design is replaced
 * if its rows call for more indicators. fit_groups does this, unless the caller needs it sooner. */
taut_status groups_learn(Job *job, FitGroup *groups, size_t count);

extern const PassKind means_pass;
