/* Least squares with the columns of one grouping eliminated first. Those of different cells are
 * orthogonal, so that costs next to nothing, and only the other columns make a dense system. */
#pragma once

#include "estimators/squares/problem.h"

/* The solution has no whitener, and its dependencies may look ahead: see aliasing.h. */
taut_status eliminate_solve(Arena *arena, const Problem *problem, LeastSquares *solution,
                            taut_error *error);

/* With W the kept whitener, W for the kept columns and -G W for the eliminated, by column. X times
 * it is orthonormal, and orthogonal to the eliminated columns. */
taut_status eliminate_extend_whitener(Arena *arena, const LeastSquares *solution, Team *team,
                                      Matrix *extended, taut_error *error);

/* Sets the inverse from such a matrix. */
taut_status eliminate_invert(Arena *arena, LeastSquares *solution, const Matrix *extended,
                             Team *team, taut_error *error);
