/* Whether a plane is optimal, and whether it alone is.
 *
 * The rows off the plane pull it one way or another. It is optimal exactly if the rows on it can
 * cancel that, each with a pull between weight * (q - 1) and weight * q. It is the only optimum
 * exactly if they can do so without going to those bounds. */
#pragma once

#include "estimators/quantile/solver.h"

typedef struct {
    bool optimal; /* and a vertex, and the preferred one */
    bool unique;
    size_t pivots;
} Proof;

/* The problem's points are those on the plane, and are spoilt. Its linear term is the sum of
 * pull * x over the other rows. `tilt`, a guess at how the points should pull, is improved. */
taut_status quantile_prove(const QuantileProblem *balance, double *tilt, Proof *proof, Arena *arena,
                           taut_error *error);
