/* Exact quantile regression on points in memory. The problem is to minimise
 *
 *     sum of weight * check(target - x . b)  -  linear . b
 *
 * where check(r) is q r for a positive r and (q - 1) r otherwise. The linear term stands for rows
 * that are not in memory, and whose side of the plane is taken as known.
 *
 * Ties are broken as if each target were raised by an infinitesimal times its point's jitter. The
 * plane then moves by that infinitesimal times its `tilt`, and a point on the plane counts as above
 * it if jitter - x . tilt, its offset, is positive. */
#pragma once

#include "estimators/quantile/points.h"

typedef struct {
    const Points *points;
    double quantile;
    const double *linear; /* may be NULL */
    const double *masses; /* the sum of weight * |x| behind the linear term; may be NULL */
    double floor;         /* the targets' absolute error */
    /* Of equal optima, the one with the greatest preference . b is wanted. NULL if any will do. */
    const double *preference;
    Team *team; /* to share large products with, and to be cancelled by; may be NULL */
} QuantileProblem;

static inline bool solver_may_go_on(Team *team) {
    return !team || team_carry_on(team, 0, 1);
}

typedef struct {
    Dd *exact;
    double *coefficients; /* the same, rounded */
    double *tilt;
    bool is_vertex; /* it came from the solver */
} TiltedPlane;

/* A plane of zeros. */
taut_status tilted_plane_new(Arena *arena, size_t dimension, TiltedPlane *plane, taut_error *error);
void tilted_plane_copy(TiltedPlane *to, const TiltedPlane *from, size_t dimension);

/* Fills in each point's residual, which is exactly 0 if it is within rounding error of that. */
Placing quantile_residuals(const QuantileProblem *problem, const TiltedPlane *plane,
                           double *residuals, double *scratch);

/* The same, from the heights and sizes that points_apply gave. */
Placing quantile_settle(const QuantileProblem *problem, double *heights, const double *sizes);

double quantile_offset(const Points *points, const TiltedPlane *plane, size_t row);

typedef enum {
    QUANTILE_OPTIMAL,
    QUANTILE_UNBOUNDED, /* the linear term outweighs the points, or nothing stops the preference */
    QUANTILE_NO_VERTEX, /* the points do not span the space */
    QUANTILE_UNSETTLED, /* rounding error kept the solver from settling */
} QuantileOutcome;

typedef struct {
    QuantileOutcome outcome;
    Placing placing;
    bool strict;  /* no point of the basis needs a weight at its bound, so the optimum is unique */
    double doubt; /* how far rounding error may have moved those weights, as a share of the range */
    size_t pivots;
} QuantileSolution;

/* Moves `plane` from any start to an optimal vertex. With another outcome it is left anywhere. */
taut_status quantile_solve(const QuantileProblem *problem, TiltedPlane *plane,
                           QuantileSolution *solution, taut_error *error);
