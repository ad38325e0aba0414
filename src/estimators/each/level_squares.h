/* Least squares for one level, from its sums. */
#pragma once

#include "estimators/each/method.h"

/* Centres the sums on their means if `on_means`; otherwise their shifts are the fit's centres.
 *
 * Sums in doubles settle only a level whose answer is assured, and leave any other LEVEL_UNSTABLE,
 * for precise sums to decide. Those need the fit to have room for a dependency, as do factors. */
taut_status level_squares_solve(const LevelProblem *problem, bool on_means);
