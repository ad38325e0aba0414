/* The basis of ns(x, DF), which is that of R's splines::ns: cubic between knots, with no curvature
 * at the two boundary knots, and straight beyond them. */
#pragma once

#include "base/arena.h"

/* The basis as polynomials, piece by piece. */
typedef struct {
    size_t df;
    const double *knots; /* df + 1 of them, ascending, the boundaries included */
    struct SplinePiece *pieces;
} SplineBasis;

/* Moves interior knots that are on a boundary inwards, as R does. */
void spline_free_boundaries(double *knots, size_t df);

/* It points to `knots`. If they are all equal, every column is 0. */
taut_status spline_basis_init(Arena *arena, const double *knots, size_t df, SplineBasis *basis,
                              taut_error *error);

/* out[column * stride + i] is that column at x[i]. */
void spline_basis_at(const SplineBasis *basis, const double *x, size_t count, double *out,
                     size_t stride);
