/* Mehrotra's predictor-corrector method, as Portnoy and Koenker (1997, "The Gaussian hare and the
 * Laplacian tortoise") apply it to quantile regression.
 *
 * A point's residual is r = u - v with u, v > 0, and its pull is w (q - 1 + a) with 0 < a < 1. At
 * the optimum the pulls cancel the linear term, and u (1 - a) = v a = 0. Each step is Newton's for
 * those equations with mu in place of 0, and mu falls from step to step. */
#include "estimators/quantile/interior.h"

#include "numeric/ranking.h"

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
    double *eases; /* each point aims at mu times this, which holds heavy points nearer the plane */
    double *right_side, *direction;
    double mu; /* the mean of u (1 - a) and v a, each over its ease */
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
    path->step = NEW(arena, Variables, count);
    path->residuals = NEW_COPY(arena, double, path->interior->residuals, count);
    path->yields = NEW_RAW(arena, double, count);
    path->scratch = NEW_RAW(arena, double, count);
    path->eases = NEW_RAW(arena, double, count);
    path->right_side = NEW_RAW(arena, double, shape.dimension);
    path->direction = NEW_RAW(arena, double, shape.dimension);
    TRY(arena_check(arena, error));
    TRY(bordered_new(arena, shared_count(shape), shape.level_count, &path->normal, error));
    TRY(product_room_new(arena, shape, problem->team, &path->room, error));

    const double *weights = points_field(path->points, POINT_WEIGHT);
    double typical = typical_size(weights, count);
    for (size_t i = 0; i < count; i++) {
        path->eases[i] = sqrt(typical / weights[i]);
        path->mu += fabs(path->residuals[i]) / path->eases[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double r = path->residuals[i];
        double margin = path->mu * path->eases[i];
        path->at[i] = (Variables){1 - problem->quantile, fmax(r, 0) + margin, fmax(-r, 0) + margin};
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
        step->u = (mu * path->eases[i] + step->u * step->a) / (1 - at.a);
        step->v = (mu * path->eases[i] - step->v * step->a) / at.a;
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
    return (Lengths){0.97 / most.pulls, 0.97 / most.plane};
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
        total += (next.u * (1 - next.a) + next.v * next.a) / path->eases[i];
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
        interior->touching += interior->distances[i] < APART * path->mu * path->eases[i];
    }
    for (size_t j = 0; j < path->points->shape.dimension; j++)
        interior->move[j] += lengths.plane * path->direction[j];
}

static taut_status follow(Path *path, taut_error *error) {
    Interior *interior = path->interior;
    PointShape shape = path->points->shape;
    TRY(start(path, error));
    double first_mu = path->mu = mu_after_step(path, (Lengths){0, 0});
    size_t enough = shape.dimension + shared_count(shape) / 32;
    interior->touching = SIZE_MAX;
    for (int steps = 0; steps < MOST_STEPS && interior->touching > enough; steps++) {
        TRY(factorise(path, error));
        Lengths predicted = find_step(path, 0);
        double fall = mu_after_step(path, predicted) / path->mu;
        /* The second-order terms of a step that could hardly be begun would only mislead. */
        for (size_t i = 0; i < path->points->count; i++)
            path->step[i].a *= fmin(1, 4 * fmin(predicted.pulls, predicted.plane));
        Lengths lengths = find_step(path, fmin(fall * fall * fall, 1) * path->mu);
        if (!(mu_after_step(path, lengths) < 0x1p16 * fmin(path->mu, first_mu)))
            break;
        take_step(path, lengths);
    }
    /* Among ties, rounding error may stop it when it is already close. */
    interior->converged = interior->touching <= enough || path->mu < 0x1p-16 * first_mu;
    return TAUT_OK;
}

taut_status interior_solve(Interior *interior, taut_error *error) {
    Path path = {.interior = interior, .points = interior->problem.points};
    taut_status status = follow(&path, error);
    arena_free(&path.arena);
    arena_free(&path.factors_arena);
    return status;
}
