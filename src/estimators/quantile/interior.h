/* An interior-point method, for models so wide that the simplex method's thousands of pivots would
 * cost more than a dozen factorisations. It proves nothing, but it finds nearly all of the optimal
 * basis. */
#pragma once

#include "estimators/quantile/solver.h"

typedef struct {
    QuantileProblem problem;
    const double *residuals; /* of the starting plane, without ties */

    /* The outcome, in room that the caller gives */
    double *move;      /* of the coefficients */
    double *distances; /* of each point from the moved plane */
    bool converged;    /* if not, the move is probably along a ray */
    size_t touching;   /* how many of the points seem to lie on the plane */
} Interior;

taut_status interior_solve(Interior *interior, taut_error *error);
