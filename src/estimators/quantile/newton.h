/* Newton's method on a check loss with rounded corners. It proves nothing, but a few steps bring
 * the plane so near the optimum that the simplex method needs only the closest points. */
#pragma once

#include "estimators/quantile/solver.h"
#include "numeric/ranking.h"

/* The arrays have an entry for each point. */
typedef struct {
    const QuantileProblem *problem;
    const double *sharpness; /* 1 / leverage */
    double *residuals;       /* without ties; moved along with the plane */

    /* Scratch */
    double *pulls, *changes;
    uint32_t *rows;
    Ranked *ranked;
} Newton;

taut_status newton_approach(Newton *newton, Arena *arena, taut_error *error);
