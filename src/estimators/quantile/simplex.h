/* The long-step simplex method, on residuals that have no ties. */
#pragma once

#include "estimators/quantile/basis.h"
#include "estimators/quantile/level_points.h"

/* A change that is this small beside its terms is rounding error: the point does not move. */
#define SIMPLEX_UNMOVED 0x1p-38

/* The arrays have an entry for each point. */
typedef struct {
    const Points *points;
    double quantile;
    const double *preference; /* as in QuantileProblem */
    Team *team;
    Basis *basis;
    double *residuals; /* 0 for members of the basis */
    double *travel;    /* each move of the coefficients is added to this */
    size_t pivots;
    double patience; /* each pivot takes the number of points from it, and at 0 the method stops */
    bool polishing;  /* the loss is at its least, and only the preference is left */
    bool preferring; /* the last move was along a level edge, for the preference */

    /* Scratch */
    double *sides; /* 1 above the plane, -1 below it, 0 in the basis */
    double *changes, *sizes, *steps;
    uint32_t *nearest;
    Ranked *crossings;
    LevelIndex levels;
} Simplex;

/* Pivots from the basis as it stands, whose gradient must hold the linear term alone. It stops at
 * an optimum, or after so many pivots that the residuals should be measured afresh. It returns
 * false on finding a ray: no point stops the plane along the basis's `edge`. */
bool simplex_run(Simplex *simplex);

/* Whether a level edge leads from the basis, as last priced, to a preferred optimum. */
bool simplex_prefers_another(Simplex *simplex);

/* How far a member's balancing pull lies outside its bounds; negative if it is inside. */
static inline double simplex_excess(double gain, double weight, double quantile) {
    double over = gain - weight * (1 - quantile);
    double under = -gain - weight * quantile;
    return over > under ? over : under;
}
