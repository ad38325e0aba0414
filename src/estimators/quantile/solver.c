/* The solver works in rounds.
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
 * but the choice of basis. */
#include "estimators/quantile/solver.h"

#include "estimators/quantile/interior.h"
#include "estimators/quantile/newton.h"
#include "estimators/quantile/simplex.h"
#include "estimators/quantile/vertex.h"
#include "kernels/kernels.h"

/* A residual that is this small beside its terms is rounding error. */
static const double ON_PLANE = 0x1p-44;

/* The perturbation's size, beside the residuals that it must not upset. */
static const double PERTURBATION = 0x1p-22;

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

typedef struct {
    const QuantileProblem *problem;
    const Points *points;
    size_t dimension;
    TiltedPlane *plane;
    QuantileSolution *solution;
    Arena *arena;
    taut_error *error;

    /* For each point */
    double *residuals; /* from `plane` */
    double *perturbed; /* the same with ties broken, before the simplex method's `travel` */
    double *distances; /* from where the search began, for choosing whom to admit */
    double *frozen;    /* the pull that the point is assumed to have; 0 in the band */
    double *scratch, *other_scratch;
    uint32_t *rows;
    Ranked *ranked;

    Points band;
    uint32_t *origins; /* of the band's points */
    Basis basis;
    Simplex simplex;
    bool *settled; /* for each member of the basis */
} Solver;

/* With so many shared coordinates, the interior-point method saves more than it costs. */
static bool is_wide(const Solver *solver) {
    return solver->basis.shared >= 128;
}

static double *point_array(const Solver *solver) {
    return NEW_RAW(solver->arena, double, solver->points->count);
}

static taut_status allocate(Solver *solver) {
    enum { BYTES_FOR_EACH_POINT = 9 * sizeof(double) + 3 * sizeof(uint32_t) + sizeof(Ranked) };
    Arena *arena = solver->arena;
    size_t count = solver->points->count;
    arena_expect(arena, count * BYTES_FOR_EACH_POINT + (64 << 10));
    solver->residuals = point_array(solver);
    solver->perturbed = point_array(solver);
    solver->distances = point_array(solver);
    solver->frozen = point_array(solver);
    solver->scratch = point_array(solver);
    solver->other_scratch = point_array(solver);
    solver->rows = NEW_RAW(arena, uint32_t, count);
    solver->ranked = NEW_RAW(arena, Ranked, count);
    solver->band = (Points){.shape = solver->points->shape};
    solver->origins = NEW_RAW(arena, uint32_t, count);
    solver->settled = NEW(arena, bool, solver->dimension);
    solver->simplex = (Simplex){
        .points = &solver->band,
        .quantile = solver->problem->quantile,
        .preference = solver->problem->preference,
        .team = solver->problem->team,
        .basis = &solver->basis,
        .residuals = point_array(solver),
        .travel = NEW(arena, double, solver->dimension),
        .sides = point_array(solver),
        .changes = solver->scratch,
        .sizes = solver->other_scratch,
        .steps = point_array(solver),
        .nearest = solver->rows,
        .crossings = solver->ranked,
    };
    double *masses = NEW(arena, double, solver->dimension);
    TRY(arena_check(arena, solver->error));
    points_add_masses(solver->points, points_field(solver->points, POINT_WEIGHT), masses);
    for (size_t j = 0; j < solver->dimension; j++) {
        masses[j] += solver->problem->linear ? fabs(solver->problem->linear[j]) : 0;
        masses[j] += solver->problem->masses ? solver->problem->masses[j] : 0;
        masses[j] = masses[j] > 0 ? masses[j] : 1;
    }
    TRY(level_index_new(arena, solver->points, &solver->simplex.levels, solver->error));
    return basis_new(arena, &solver->band, masses, &solver->basis, solver->error);
}

/* Adds `size` times each point's offset to its residual; or to those of 0 only, if `only_ties`. */
static void perturb(Solver *solver, double size, bool only_ties) {
    const Points *points = solver->points;
    const double *residuals = solver->residuals;
    double *perturbed = solver->perturbed;
    memset(solver->simplex.travel, 0, solver->dimension * sizeof(double));
    if (only_ties) {
        for (size_t i = 0; i < points->count; i++)
            perturbed[i] =
                residuals[i] != 0 ? residuals[i] : size * quantile_offset(points, solver->plane, i);
        return;
    }
    const double *jitter = points_field(points, POINT_JITTER);
    points_apply(points, solver->plane->tilt, perturbed, NULL);
    for (size_t i = 0; i < points->count; i++)
        perturbed[i] = residuals[i] + size * (jitter[i] - perturbed[i]);
}

/* The basis's gradient becomes the linear term plus the sum of pull * x. */
static void sum_pulls(Solver *solver, const double *pulls) {
    const double *linear = solver->problem->linear;
    for (size_t j = 0; j < solver->dimension; j++)
        solver->basis.gradient[j] = linear ? linear[j] : 0;
    points_project(solver->points, pulls, solver->basis.gradient);
}

static void find_pulls(const Solver *solver, double *pulls) {
    CheckLoss loss = points_loss(solver->points, solver->problem->quantile);
    kernels()->quantile->pull(loss, solver->perturbed, pulls);
}

/* Moves the `wanted` points with the least `keys` to the band. */
static taut_status admit(Solver *solver, const double *keys, size_t wanted) {
    if (wanted == 0)
        return TAUT_OK;
    size_t first = solver->band.count;
    rank_least(keys, solver->points->count, wanted, solver->rows, solver->ranked);
    TRY(points_append(&solver->band, solver->points, solver->rows, wanted, solver->arena,
                      solver->error));
    for (size_t i = 0; i < wanted; i++) {
        uint32_t row = solver->rows[i];
        solver->origins[first + i] = row;
        solver->frozen[row] = 0;
        solver->simplex.residuals[first + i] =
            solver->perturbed[row] -
            points_row_value(&solver->band, first + i, solver->simplex.travel);
    }
    return TAUT_OK;
}

/* Admits the frozen points that `scratch` marks as other than 0. A plane that has run far may have
 * crossed very many, so the band at most doubles, by the nearest. */
static taut_status admit_marked(Solver *solver, size_t *marked) {
    *marked = 0;
    for (size_t i = 0; i < solver->points->count; i++) {
        bool wanted = solver->scratch[i] != 0 && solver->frozen[i] != 0;
        solver->scratch[i] = wanted ? solver->distances[i] : INFINITY;
        *marked += wanted;
    }
    return admit(solver, solver->scratch, size_min(*marked, solver->band.count));
}

static taut_status choose_band(Solver *solver) {
    size_t count = solver->points->count;
    size_t band = 6 * solver->dimension + 40 - (is_wide(solver) ? 2 * solver->basis.shared : 0);
    quantile_residuals(solver->problem, solver->plane, solver->residuals, solver->scratch);
    perturb(solver, PERTURBATION * typical_size(solver->residuals, count), false);

    const double *leverages = points_field(solver->points, POINT_LEVERAGE);
    double *sharpness = solver->distances;
    for (size_t i = 0; i < count; i++)
        sharpness[i] = 1 / leverages[i];
    if (count > 2 * band) {
        Newton newton = {
            .problem = solver->problem,
            .sharpness = sharpness,
            .residuals = solver->perturbed,
            .pulls = solver->scratch,
            .changes = solver->other_scratch,
            .rows = solver->rows,
            .ranked = solver->ranked,
        };
        TRY(newton_approach(&newton, solver->arena, solver->error));
        /* A level whose own optimum is in the band cannot run away from it. */
        level_index_fill(&solver->simplex.levels, solver->points);
        levels_centre(solver->problem, &solver->simplex.levels, solver->perturbed, solver->ranked);
    }
    for (size_t i = 0; i < count; i++)
        solver->distances[i] = fabs(solver->perturbed[i]) * sharpness[i];
    find_pulls(solver, solver->frozen);
    return admit(solver, solver->distances, count > 2 * band ? band : count);
}

/* Moves the plane, as the simplex method sees it. */
static void move_band(Solver *solver, const double *move) {
    points_apply(&solver->band, move, solver->scratch, NULL);
    for (size_t i = 0; i < solver->band.count; i++)
        solver->simplex.residuals[i] -= solver->scratch[i];
    for (size_t j = 0; j < solver->dimension; j++)
        solver->simplex.travel[j] += move[j];
}

/* Starts the basis with the `wanted` points of the band that have the least `distances`. */
static void seat_nearest(Solver *solver, const double *distances, size_t wanted) {
    Basis *basis = &solver->basis;
    rank_least(distances, solver->band.count, wanted, solver->rows, solver->ranked);
    basis_seat_points(basis, solver->rows, wanted, solver->problem->team);
    double *rises = basis->line;
    for (size_t k = 0; k < solver->dimension; k++)
        rises[k] = basis->members[k] == VACANT ? 0 : solver->simplex.residuals[basis->members[k]];
    basis_solve(basis, rises, basis->edge);
    move_band(solver, basis->edge);
}

/* Has the interior-point method solve the band, which grows until few frozen points are crossed. */
static taut_status guess_basis(Solver *solver) {
    Interior interior = {*solver->problem, solver->simplex.residuals, solver->basis.edge,
                         .distances = solver->other_scratch};
    interior.problem.points = &solver->band;
    interior.problem.linear = solver->basis.gradient;
    size_t solved = 0;
    size_t crossed = 0;
    do {
        solved = solver->band.count;
        sum_pulls(solver, solver->frozen);
        TRY(interior_solve(&interior, solver->error));
        points_apply(solver->points, interior.move, solver->scratch, NULL);
        for (size_t i = 0; i < solver->points->count; i++)
            solver->scratch[i] =
                (solver->perturbed[i] - solver->scratch[i]) * solver->frozen[i] < 0;
        TRY(admit_marked(solver, &crossed));
    } while (crossed > (interior.converged ? solver->basis.shared / 8 : 0));
    if (!interior.converged || interior.touching == 0)
        return TAUT_OK;
    for (size_t i = solved; i < solver->band.count; i++)
        interior.distances[i] = INFINITY;
    move_band(solver, interior.move);
    seat_nearest(solver, interior.distances, size_min(interior.touching, solver->dimension));
    return TAUT_OK;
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
    TRY(admit_marked(solver, &marked));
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
    perturb(solver, PERTURBATION * least, true);
    for (size_t i = 0; i < solver->band.count; i++)
        solver->simplex.residuals[i] = solver->perturbed[solver->origins[i]];
    return true;
}

/* The test of optimality. It leaves each point's pull in `scratch`. */
static bool is_balanced(Solver *solver) {
    Basis *basis = &solver->basis;
    bool balanced = true;
    find_pulls(solver, solver->scratch);
    for (size_t k = 0; k < solver->dimension; k++) {
        size_t row = solver->origins[basis->members[k]];
        balanced &= solver->residuals[row] == 0;
        solver->scratch[row] = 0;
    }
    sum_pulls(solver, solver->scratch);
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
    sum_pulls(solver, solver->frozen);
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
    TRY(admit_marked(solver, &crossed));
    if (crossed == 0 && solver->simplex.pivots == pivots_before)
        basis_rebuild(&solver->basis, solver->problem->team);
    return TAUT_OK;
}

static taut_status run_rounds(Solver *solver) {
    TRY(allocate(solver));
    TRY(choose_band(solver));
    if (solver->band.count == solver->dimension)
        seat_nearest(solver, solver->distances, solver->dimension);
    else if (is_wide(solver))
        TRY(guess_basis(solver));
    /* Rounds in which the band grows must come to an end of themselves. */
    size_t idle = 0;
    while (solver->solution->outcome == QUANTILE_UNSETTLED && idle < MOST_IDLE_ROUNDS) {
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
    Arena arena = {0};
    Solver solver = {problem,  points, points->shape.dimension, plane,
                     solution, &arena, .error = error};
    taut_status status = run_rounds(&solver);
    solution->pivots = solver.simplex.pivots;
    arena_free(&arena);
    return status;
}
