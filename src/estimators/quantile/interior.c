/* Mehrotra's predictor-corrector method, as Portnoy and Koenker (1997, "The Gaussian hare and the
 * Laplacian tortoise") apply it to quantile regression.
 *
 * A point's residual is r = u - v with u, v > 0, and its pull is w (q - 1 + a) with 0 < a < 1. At
 * the optimum the pulls cancel the linear term, and u (1 - a) = v a = 0. Each step is Newton's for
 * those equations with mu in place of 0, and mu falls from step to step. */
#include "estimators/quantile/interior.h"

enum { MOST_STEPS = 80 };

/* A point this many times mu from the plane has a pull within a thousandth of its bound. */
static const double APART = 1000;

typedef struct {
    double a, u, v;
} Variables;

typedef struct {
    Interior *interior;
    const Points *points;
    Variables *at, *step; /* for each point */
    double *residuals;
    double *yields;  /* how far `a` changes with the residual: 1 / (u / (1 - a) + v / a) */
    double *scratch; /* for each point */
    double *right_side, *direction;
    double mu; /* the mean of u (1 - a) and v a */
    Bordered normal;
    ProductRoom room;
    Elimination factors;
    Arena arena, factors_arena;
} Path;

/* The shares of a step that the pulls and the plane may take. */
typedef struct {
    double pulls, plane;
} Lengths;

static taut_status start(Path *path, taut_error *error) {
    Arena *arena = &path->arena;
    const QuantileProblem *problem = &path->interior->problem;
    PointShape shape = path->points->shape;
    size_t count = path->points->count;
    path->at = NEW_RAW(arena, Variables, count);
    path->step = NEW_RAW(arena, Variables, count);
    path->residuals = NEW_COPY(arena, double, path->interior->residuals, count);
    path->yields = NEW_RAW(arena, double, count);
    path->scratch = NEW_RAW(arena, double, count);
    path->right_side = NEW_RAW(arena, double, shape.dimension);
    path->direction = NEW_RAW(arena, double, shape.dimension);
    TRY(arena_check(arena, error));
    TRY(bordered_new(arena, shared_count(shape), shape.level_count, &path->normal, error));
    TRY(product_room_new(arena, shape, problem->team, &path->room, error));

    for (size_t i = 0; i < count; i++)
        path->mu += fabs(path->residuals[i]) / (2 * (double)count);
    double mu = path->mu;
    for (size_t i = 0; i < count; i++) {
        double r = path->residuals[i];
        double larger = mu + (fabs(r) + hypot(r, 2 * mu)) / 2;
        double share = fmax(mu / larger, 0x1p-30);
        double smaller = mu / (1 - share);
        path->at[i] =
            r > 0 ? (Variables){1 - share, larger, smaller} : (Variables){share, smaller, larger};
    }
    memset(path->interior->move, 0, shape.dimension * sizeof(double));
    return TAUT_OK;
}

/* Factorises the sum of w * yield * x x'. */
static taut_status factorise(Path *path, taut_error *error) {
    const Points *points = path->points;
    for (size_t i = 0; i < points->count; i++) {
        Variables at = path->at[i];
        path->yields[i] = 1 / (at.u / (1 - at.a) + at.v / at.a);
        path->scratch[i] = points_field(points, POINT_WEIGHT)[i] * path->yields[i];
        path->step[i] = (Variables){0};
    }
    matrix_clear(&path->normal);
    points_add_products(points, NULL, path->scratch, points->count, &path->room, &path->normal);
    arena_reset(&path->factors_arena);
    return bordered_eliminate(&path->factors_arena, &path->normal, path->room.team, &path->factors,
                              error);
}

/* Newton's step toward `mu`, allowing for the second-order terms of the step that it replaces. It
 * leaves the plane's rise at each point in `scratch`, and returns the longest feasible lengths. */
static Lengths find_step(Path *path, double mu) {
    const Points *points = path->points;
    const QuantileProblem *problem = &path->interior->problem;
    for (size_t i = 0; i < points->count; i++) {
        Variables at = path->at[i];
        Variables *step = &path->step[i];
        step->u = (mu + step->u * step->a) / (1 - at.a);
        step->v = (mu - step->v * step->a) / at.a;
        step->a = path->yields[i] * (path->residuals[i] - step->u + step->v);
        path->scratch[i] =
            points_field(points, POINT_WEIGHT)[i] * (problem->quantile - 1 + at.a + step->a);
    }
    memcpy(path->right_side, problem->linear, points->shape.dimension * sizeof(double));
    points_project(points, path->scratch, path->right_side);
    bordered_solve(&path->factors, path->right_side, path->direction);
    points_apply(points, path->direction, path->scratch, NULL);

    Lengths most = {1, 1}; /* as reciprocals */
    for (size_t i = 0; i < points->count; i++) {
        Variables at = path->at[i];
        Variables *step = &path->step[i];
        step->a -= path->yields[i] * path->scratch[i];
        double up = step->a / (1 - at.a);
        double down = -step->a / at.a;
        step->u += at.u * (up - 1);
        step->v += at.v * (down - 1);
        most.pulls = fmax(most.pulls, fmax(up, down));
        most.plane = fmax(most.plane, fmax(-step->u / at.u, -step->v / at.v));
    }
    return (Lengths){0.995 / most.pulls, 0.995 / most.plane};
}

static Variables after_step(const Path *path, size_t point, Lengths lengths) {
    Variables at = path->at[point];
    Variables step = path->step[point];
    return (Variables){fmin(at.a + lengths.pulls * step.a, 1 - 0x1p-52),
                       at.u + lengths.plane * step.u, at.v + lengths.plane * step.v};
}

static double mu_after_step(const Path *path, Lengths lengths) {
    double total = 0;
    for (size_t i = 0; i < path->points->count; i++) {
        Variables next = after_step(path, i, lengths);
        total += next.u * (1 - next.a) + next.v * next.a;
    }
    return total / (2 * (double)path->points->count);
}

static void take_step(Path *path, Lengths lengths) {
    Interior *interior = path->interior;
    path->mu = mu_after_step(path, lengths);
    interior->touching = 0;
    for (size_t i = 0; i < path->points->count; i++) {
        path->at[i] = after_step(path, i, lengths);
        path->residuals[i] -= lengths.plane * path->scratch[i];
        interior->distances[i] = fabs(path->residuals[i]);
        interior->touching += interior->distances[i] < APART * path->mu;
    }
    for (size_t j = 0; j < path->points->shape.dimension; j++)
        interior->move[j] += lengths.plane * path->direction[j];
}

static taut_status follow(Path *path, taut_error *error) {
    Interior *interior = path->interior;
    PointShape shape = path->points->shape;
    TRY(start(path, error));
    double first_mu = path->mu;
    interior->converged = false;
    for (int steps = 0; steps < MOST_STEPS && !interior->converged; steps++) {
        TRY(factorise(path, error));
        double fall = mu_after_step(path, find_step(path, 0)) / path->mu;
        Lengths lengths = find_step(path, fmin(fall * fall * fall, 1) * path->mu);
        if (!(mu_after_step(path, lengths) < 0x1p10 * first_mu))
            break;
        take_step(path, lengths);
        interior->converged = interior->touching <= shape.dimension + shared_count(shape) / 32;
    }
    return TAUT_OK;
}

taut_status interior_solve(Interior *interior, taut_error *error) {
    Path path = {.interior = interior, .points = interior->problem.points};
    taut_status status = follow(&path, error);
    arena_free(&path.arena);
    arena_free(&path.factors_arena);
    return status;
}
