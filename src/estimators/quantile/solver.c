/* The problem of solver.h is a linear programme (Koenker and Bassett, 1978, "Regression
 * quantiles"). The solver works in rounds.
 *
 * 1. Residuals are measured afresh, and a small multiple of each point's offset is added, so that
 *    the simplex method meets no ties. Added to residuals rather than to targets, a perturbation
 *    can be as small as need be without being lost to rounding.
 * 2. The simplex method runs on a band of points near the plane. The others are frozen on their
 *    sides, and join the linear term.
 * 3. The plane through the basis is found from the true targets, and tested against every point.
 *    Frozen points that it has crossed join the band.
 *
 * Only the test of step 3 can declare a plane optimal, and it uses nothing from the steps before it
 * but the choice of basis.
 *
 * Newton's method (newton.h) chooses the band, and for a wide model the interior-point method
 * (interior.h) chooses the first basis. If pivots drag on, as they can with very uneven weights or
 * ties, the solver starts afresh with that method on all of the points. */
#include "estimators/quantile/solver.h"

#include "estimators/quantile/band.h"
#include "estimators/quantile/vertex.h"
#include "kernels/kernels.h"

/* A residual that is this small beside its terms is rounding error. */
static const double ON_PLANE = 0x1p-44;

/* Rounds in which the band does not grow. After the first few, any optimum will do. */
enum { CHOOSY_IDLE_ROUNDS = 8, MOST_IDLE_ROUNDS = 50 };

taut_status tilted_plane_new(Arena *arena, size_t dimension, TiltedPlane *plane,
                             taut_error *error) {
    *plane = (TiltedPlane){
        .exact = NEW(arena, Dd, dimension),
        .coefficients = NEW(arena, double, dimension),
        .tilt = NEW(arena, double, dimension),
    };
    return arena_check(arena, error);
}

void tilted_plane_copy(TiltedPlane *to, const TiltedPlane *from, size_t dimension) {
    memcpy(to->exact, from->exact, dimension * sizeof *to->exact);
    memcpy(to->coefficients, from->coefficients, dimension * sizeof *to->coefficients);
    memcpy(to->tilt, from->tilt, dimension * sizeof *to->tilt);
    to->is_vertex = from->is_vertex;
}

Placing quantile_settle(const QuantileProblem *problem, double *heights, const double *sizes) {
    const Points *points = problem->points;
    Settling settling = {points_field(points, POINT_TARGET), sizes, ON_PLANE, problem->floor};
    return kernels()->quantile->settle(points_loss(points, problem->quantile), settling, heights);
}

Placing quantile_residuals(const QuantileProblem *problem, const TiltedPlane *plane,
                           double *residuals, double *scratch) {
    points_apply(problem->points, plane->coefficients, residuals, scratch);
    return quantile_settle(problem, residuals, scratch);
}

double quantile_offset(const Points *points, const TiltedPlane *plane, size_t row) {
    return points_field(points, POINT_JITTER)[row] - points_row_value(points, row, plane->tilt);
}

/* The band could not stop the plane along the basis's edge. Admits points that can. */
static taut_status follow_ray(Solver *solver) {
    const Points *points = solver->points;
    const double *weights = points_field(points, POINT_WEIGHT);
    const double *edge = solver->basis.edge;
    double *changes = solver->scratch;
    points_apply(points, edge, changes, solver->other_scratch);

    double final_fall = 0;
    double noise = 0;
    for (size_t j = 0; j < solver->dimension; j++) {
        final_fall += solver->problem->linear ? solver->problem->linear[j] * edge[j] : 0;
        noise += 0x1p-44 * solver->basis.masses[j] * fabs(edge[j]);
    }
    bool any_opposed = false;
    for (size_t i = 0; i < points->count; i++) {
        final_fall += weights[i] * changes[i] * (solver->problem->quantile - (changes[i] > 0));
        changes[i] = fabs(changes[i]) > SIMPLEX_UNMOVED * solver->other_scratch[i] ? changes[i] : 0;
        any_opposed |= changes[i] * solver->frozen[i] > 0;
    }
    /* A vacancy's edge may be level. Then a point left behind may stop the plane the other way. */
    bool one_way = any_opposed || solver->simplex.preferring;
    for (size_t i = 0; one_way && i < points->count; i++)
        changes[i] = changes[i] * solver->frozen[i] > 0;

    size_t marked = 0;
    if (final_fall > noise) {
        solver->solution->outcome = QUANTILE_UNBOUNDED;
        return TAUT_OK;
    }
    TRY(band_admit_marked(solver, &marked));
    if (marked == 0 && solver->simplex.preferring)
        solver->solution->outcome = QUANTILE_UNBOUNDED;
    else if (marked == 0 && solver->basis.vacancies)
        solver->solution->outcome = QUANTILE_NO_VERTEX;
    return TAUT_OK;
}

/* Puts the plane through the basis and measures every point. Returns false if the basis turns out
 * to be singular. */
static bool move_to_vertex(Solver *solver) {
    Basis *basis = &solver->basis;
    if (!vertex_fit_tilt(basis, solver->plane->tilt)) {
        basis_rebuild(basis, solver->problem->team);
        if (basis->vacancies)
            return false;
        vertex_fit_tilt(basis, solver->plane->tilt);
    }
    for (size_t k = 0; k < solver->dimension; k++)
        solver->settled[k] =
            solver->plane->is_vertex && solver->residuals[solver->origins[basis->members[k]]] == 0;
    vertex_fit_plane(basis, solver->settled, solver->plane);
    solver->solution->placing =
        quantile_residuals(solver->problem, solver->plane, solver->residuals, solver->scratch);

    double least = INFINITY;
    for (size_t i = 0; i < solver->band.count; i++) {
        double size = fabs(solver->residuals[solver->origins[i]]);
        least = size > 0 && size < least ? size : least;
    }
    if (isinf(least))
        least = typical_size(solver->residuals, solver->points->count);
    band_perturb(solver, PERTURBATION * least, true);
    for (size_t i = 0; i < solver->band.count; i++)
        solver->simplex.residuals[i] = solver->perturbed[solver->origins[i]];
    return true;
}

/* The test of optimality. It leaves each point's pull in `scratch`. */
static bool is_balanced(Solver *solver) {
    Basis *basis = &solver->basis;
    bool balanced = true;
    band_find_pulls(solver, solver->scratch);
    for (size_t k = 0; k < solver->dimension; k++) {
        size_t row = solver->origins[basis->members[k]];
        balanced &= solver->residuals[row] == 0;
        solver->scratch[row] = 0;
    }
    band_sum_pulls(solver, solver->scratch);
    balanced &= basis_balance(basis);

    QuantileSolution *solution = solver->solution;
    solution->strict = true;
    solution->doubt = 0;
    for (size_t k = 0; k < solver->dimension; k++) {
        double weight = points_field(&solver->band, POINT_WEIGHT)[basis->members[k]];
        double excess = simplex_excess(basis->gains[k], weight, solver->problem->quantile);
        double tolerance = 2 * basis_tolerance(basis, k, weight);
        balanced &= excess <= tolerance;
        solution->strict &= excess < -tolerance;
        solution->doubt = fmax(solution->doubt, tolerance / weight);
    }
    return balanced && !simplex_prefers_another(&solver->simplex);
}

static taut_status run_round(Solver *solver) {
    band_sum_pulls(solver, solver->frozen);
    size_t pivots_before = solver->simplex.pivots;
    size_t band_before = solver->band.count;
    if (!simplex_run(&solver->simplex))
        TRY(follow_ray(solver));
    /* A ray that neither admits a point nor ends the search is a level edge, tipped by rounding. */
    if (solver->band.count > band_before || solver->solution->outcome != QUANTILE_UNSETTLED)
        return TAUT_OK;
    if (solver->basis.vacancies || !move_to_vertex(solver))
        return TAUT_OK;
    if (is_balanced(solver)) {
        solver->solution->outcome = QUANTILE_OPTIMAL;
        return TAUT_OK;
    }
    for (size_t i = 0; i < solver->points->count; i++)
        solver->scratch[i] -= solver->frozen[i];
    size_t crossed = 0;
    TRY(band_admit_marked(solver, &crossed));
    if (crossed == 0 && solver->simplex.pivots == pivots_before)
        basis_rebuild(&solver->basis, solver->problem->team);
    return TAUT_OK;
}

static taut_status run_rounds(Solver *solver) {
    TRY(band_begin(solver));
    /* Rounds in which the band grows must come to an end of themselves. */
    size_t idle = 0;
    while (solver->solution->outcome == QUANTILE_UNSETTLED && idle < MOST_IDLE_ROUNDS &&
           solver->simplex.patience > 0) {
        size_t band = solver->band.count;
        if (idle == CHOOSY_IDLE_ROUNDS)
            solver->simplex.preference = NULL;
        TRY(run_round(solver));
        TRY(team_check(solver->problem->team, solver->error));
        idle += solver->band.count == band;
    }
    return TAUT_OK;
}

taut_status quantile_solve(const QuantileProblem *problem, TiltedPlane *plane,
                           QuantileSolution *solution, taut_error *error) {
    const Points *points = problem->points;
    *solution = (QuantileSolution){.outcome = QUANTILE_NO_VERTEX};
    if (points->count < points->shape.dimension || points->count == 0)
        return TAUT_OK;
    solution->outcome = QUANTILE_UNSETTLED;
    taut_status status = TAUT_OK;
    for (int attempt = 0; attempt < 2; attempt++) {
        Arena arena = {0};
        Solver solver = {problem, points, points->shape.dimension, plane, solution,
                         &arena,  error,  .afresh = attempt > 0};
        status = run_rounds(&solver);
        solution->pivots += solver.simplex.pivots;
        arena_free(&arena);
        if (status != TAUT_OK || solution->outcome != QUANTILE_UNSETTLED)
            break;
    }
    return status;
}
