/* Least squares from sums of products, with aliasing and an estimate of its own error. */
#pragma once

#include "numeric/matrix.h"

/* For each column, and then the target, the size of the errors that its entries carry. */
typedef struct {
    double sums;        /* entry (i, j) of the products is off by about sums[i] * sums[j] */
    double values;      /* the norm of the error in the column as it was read */
    double uncertainty; /* the norm of what the data itself leaves open: 0 for integers */
} ColumnNoise;

typedef struct {
    size_t count; /* columns, without the target */
    size_t rank;
    bool *aliased;
    Dd *coefficients; /* 0 where aliased */
    Dd residual_sum;  /* of squares */

    /* Upper triangular. The columns of X * whitener are orthonormal, apart from aliased ones, which
     * are 0. A solver may leave it out. `inverse` is whitener * transpose(whitener): the inverse of
     * X'X, in both triangles. */
    Matrix whitener;
    Matrix inverse;

    /* For each aliased column, its coefficients on the columns before it; otherwise NULL. */
    Dd **dependencies;
} LeastSquares;

/* `products` is the lower triangle of [X y]'[X y], and is overwritten. The arithmetic is in
 * double-double if it has low words. */
taut_status least_squares_solve(Arena *arena, const Matrix *products, const ColumnNoise *noise,
                                LeastSquares *solution, taut_error *error);

/* The same answer, to the bit, on up to so many threads. */
taut_status least_squares_solve_on(size_t threads, Arena *arena, const Matrix *products,
                                   const ColumnNoise *noise, LeastSquares *solution,
                                   taut_error *error);

/* Improves a precise solution, given the products of [X * whitener, residuals]. */
taut_status least_squares_refine(Arena *arena, const Matrix *products, LeastSquares *solution,
                                 taut_error *error);

/* Relative errors to be expected, at worst. */
typedef struct {
    double coefficients; /* against the larger of a coefficient and its entry in `scales` */
    double std_errors;
    double residual_sum;
    double residuals;      /* computed row by row from the coefficients */
    double residual_floor; /* not relative: what such residuals may add up to in a perfect fit */
} SolutionError;

SolutionError least_squares_error(const LeastSquares *solution, const ColumnNoise *noise,
                                  const double *scales);
