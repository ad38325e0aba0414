/* Least squares with the columns of one grouping eliminated first. Those of different cells are
 * orthogonal, so that costs next to nothing, and only the other columns make a dense system. */
#pragma once

#include "estimators/squares/problem.h"

/* The solution has no whitener, and its dependencies may look ahead: see aliasing.h. */
taut_status absorb_solve(Arena *arena, const Problem *problem, LeastSquares *solution,
                         taut_error *error);
