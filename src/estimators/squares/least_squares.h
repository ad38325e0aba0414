/* Least squares from sums of products, with aliasing. */
#pragma once

#include "numeric/inverse.h"

/* For each column, and then the target, the size of the errors that its entries carry. */
typedef struct {
    double sums;        /* entry (i, j) of the products is off by about sums[i] * sums[j] */
    double values;      /* the norm of the error in the column as it was read */
    double uncertainty; /* the norm of what the data itself leaves open: 0 for integers */
} ColumnNoise;

/* The noise in a combination of columns, squared, when `weight` of another column joins it. */
static inline void noise_add(ColumnNoise *total, ColumnNoise column, double weight) {
    total->sums += (weight * column.sums) * (weight * column.sums);
    total->values += (weight * column.values) * (weight * column.values);
    total->uncertainty += (weight * column.uncertainty) * (weight * column.uncertainty);
}

/* How far above its expected rounding error a sum of squares must be, to be told from 0. */
static const double NOISE_MARGIN = 64;

/* A combination with this noise, squared, is taken for 0 if its sum of squares is no greater. */
static inline double noise_floor(ColumnNoise total) {
    return NOISE_MARGIN * total.sums + total.uncertainty;
}

typedef struct {
    size_t count; /* columns, without the target */
    size_t rank;
    bool *aliased;
    Dd *coefficients; /* 0 where aliased */
    Dd residual_sum;  /* of squares */
    Inverse inverse;  /* of X'X */

    /* Upper triangular. The columns of X * whitener are orthonormal, apart from aliased ones, which
     * are 0, so the inverse is whitener * transpose(whitener). A solver may leave it out. */
    Matrix whitener;
    /* In its place, that of what eliminated columns leave of the kept ones; precise solves only */
    Matrix kept_whitener;

    /* For each aliased column, its coefficients on the others, ascending. */
    SparseRow *dependencies;

    bool failed; /* a quick method could not cope, and the rest means nothing */
} LeastSquares;

/* Multiplies by the products in double-double. With that, a solve in doubles is nearly as good as
 * one in double-double: the coefficients and aliasing are, and the inverse has 12 digits. */
typedef struct {
    void (*multiply)(const void *context, Numbers vector, NumbersOut out); /* out += */
    const void *context;
    const double *norms; /* of the columns that the products were reduced from */
} ExactProducts;

typedef struct {
    /* The lower triangle of [X y]'[X y], which is overwritten. The arithmetic is in double-double
     * if it has low words. */
    Matrix products;
    const ColumnNoise *noise;
    const ExactProducts *exact; /* optional */
    Team *team;                 /* optional */
} NormalEquations;

taut_status least_squares_solve(Arena *arena, const NormalEquations *equations,
                                LeastSquares *solution, taut_error *error);

/* A second solve, in the coordinates of a first one's whitener: `whitened` has the products of
 * [X * whitener, residuals]. It improves the solution's coefficients and residual sum, and replaces
 * the whitener, which has a row for each column, with a better one. */
taut_status least_squares_refine(Arena *arena, NormalEquations whitened, Matrix *whitener,
                                 LeastSquares *solution, taut_error *error);

/* Sets the inverse from the solution's own whitener. */
void least_squares_invert(const LeastSquares *solution, Team *team);
