/* Finding the pulls is itself a quantile regression, of the points' jitter with the same
 * linear term. That problem has an optimum if the pulls exist, and is unbounded if they do not. */
#include "estimators/quantile/proof.h"

/* Brings both bounds of every pull toward their middle, by `share` of the way. That is the same as
 * a lesser weight and a constant pull, which joins the linear term. */
static void narrow_bounds(const Points *points, double quantile, double share, double *linear) {
    double *weights = points_edit(points, POINT_WEIGHT);
    double *pulls = points_edit(points, POINT_PULL);
    for (size_t i = 0; i < points->count; i++) {
        pulls[i] = share * weights[i] * (quantile - 0.5);
        weights[i] *= 1 - share;
    }
    points_project(points, pulls, linear);
}

taut_status quantile_prove(const QuantileProblem *balance, double *tilt, Proof *proof, Arena *arena,
                           taut_error *error) {
    const Points *on_plane = balance->points;
    size_t dimension = on_plane->shape.dimension;
    *proof = (Proof){.optimal = dimension == 0, .unique = dimension == 0};
    if (on_plane->count < dimension || dimension == 0)
        return TAUT_OK;
    TiltedPlane plane;
    double *linear = NEW_COPY(arena, double, balance->linear, dimension);
    TRY(tilted_plane_new(arena, dimension, &plane, error));
    memcpy(plane.tilt, tilt, dimension * sizeof *tilt);
    plane.is_vertex = true;
    memset(points_edit(on_plane, POINT_TARGET), 0, on_plane->count * sizeof(double));

    QuantileProblem problem = *balance;
    problem.linear = linear;
    QuantileSolution solution;
    TRY(quantile_solve(&problem, &plane, &solution, error));
    proof->pivots = solution.pivots;
    if (solution.outcome != QUANTILE_OPTIMAL)
        return TAUT_OK;
    memcpy(tilt, plane.tilt, dimension * sizeof *tilt);
    proof->optimal = true;
    proof->unique = solution.strict;
    if (solution.strict || on_plane->count == dimension)
        return TAUT_OK;

    /* One basis at its bounds does not settle it, for the other points might share the load. */
    problem.preference = NULL;
    narrow_bounds(on_plane, problem.quantile, fmin(64 * solution.doubt, 0.5), linear);
    TRY(quantile_solve(&problem, &plane, &solution, error));
    proof->pivots += solution.pivots;
    proof->unique = solution.outcome == QUANTILE_OPTIMAL;
    return TAUT_OK;
}
