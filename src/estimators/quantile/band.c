#include "estimators/quantile/band.h"

#include "estimators/quantile/interior.h"
#include "estimators/quantile/newton.h"
#include "kernels/kernels.h"

/* The interior-point method costs about as much as so many pivots on the same points. */
static const double PATIENCE = 600;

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
        .patience = solver->afresh ? INFINITY : PATIENCE * (double)count,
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

void band_perturb(Solver *solver, double size, bool only_ties) {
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

void band_sum_pulls(Solver *solver, const double *pulls) {
    const double *linear = solver->problem->linear;
    for (size_t j = 0; j < solver->dimension; j++)
        solver->basis.gradient[j] = linear ? linear[j] : 0;
    points_project(solver->points, pulls, solver->basis.gradient);
}

void band_find_pulls(const Solver *solver, double *pulls) {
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

taut_status band_admit_marked(Solver *solver, size_t *marked) {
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
    band_perturb(solver, PERTURBATION * typical_size(solver->residuals, count), false);

    const double *leverages = points_field(solver->points, POINT_LEVERAGE);
    double *sharpness = solver->distances;
    for (size_t i = 0; i < count; i++)
        sharpness[i] = 1 / leverages[i];
    bool narrowed = count > 2 * band && !solver->afresh;
    if (narrowed) {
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
    band_find_pulls(solver, solver->frozen);
    return admit(solver, solver->distances, narrowed ? band : count);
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

/* Has the interior-point method solve the band. Returns with no patience left if the band turns out
 * to lack many of the points that matter. */
static taut_status guess_basis(Solver *solver) {
    Interior interior = {*solver->problem, solver->simplex.residuals, solver->basis.edge,
                         .distances = solver->other_scratch};
    interior.problem.points = &solver->band;
    interior.problem.linear = solver->basis.gradient;
    band_sum_pulls(solver, solver->frozen);
    TRY(interior_solve(&interior, solver->error));
    points_apply(solver->points, interior.move, solver->scratch, NULL);
    size_t crossed = 0;
    for (size_t i = 0; i < solver->points->count; i++)
        crossed += (solver->perturbed[i] - solver->scratch[i]) * solver->frozen[i] < 0;
    if (crossed > (interior.converged ? solver->basis.shared / 4 : 0)) {
        solver->simplex.patience = 0;
    } else if (interior.converged && interior.touching > 0) {
        move_band(solver, interior.move);
        seat_nearest(solver, interior.distances, size_min(interior.touching, solver->dimension));
    }
    return TAUT_OK;
}

taut_status band_begin(Solver *solver) {
    TRY(allocate(solver));
    TRY(choose_band(solver));
    if (solver->band.count == solver->dimension)
        seat_nearest(solver, solver->distances, solver->dimension);
    else if (is_wide(solver) || solver->afresh)
        TRY(guess_basis(solver));
    return TAUT_OK;
}
