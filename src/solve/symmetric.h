/* Symmetric equations that come with no error estimate of their own. */
#pragma once

#include "solve/least_squares.h"

/* Solves and inverts a positive semi-definite matrix of doubles, given its lower triangle. A column
 * that the others determine to about 12 digits is aliased. `right_side` may be NULL. */
taut_status solve_symmetric(Arena *arena, const Matrix *lower, const double *right_side,
                            LeastSquares *solution, taut_error *error);
