/* Least squares in which many columns are orthogonal to each other, as one factor's levels are.
 * Eliminating those first costs next to nothing and leaves a small system, so the time grows with
 * the square of the columns, not the cube. */
#pragma once

#include "solve/least_squares.h"

typedef struct {
    const size_t *absorbed; /* the orthogonal columns in order, none of them 0 */
    const size_t *others;   /* the rest in order, then the target */
    const Dd *squares;      /* of each absorbed column */
    Matrix crossed;         /* others by absorbed */
    Matrix products;        /* others by others, lower triangle; overwritten */
    size_t threads;
} Partitioned;

/* The solution has no whitener and no dependencies. It finds which of the others are aliased, which
 * need not be the columns that working from left to right would blame. */
taut_status absorb_solve(Arena *arena, const Partitioned *problem, const ColumnNoise *noise,
                         LeastSquares *solution, taut_error *error);
