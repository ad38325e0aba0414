/* Each step rounds the corners over a width that takes in a chosen number of points. They alone
 * give the Hessian, while all points give the gradient. A point's width is in proportion to its
 * leverage, so that a rare level has as many points inside as a common one. Going by counts makes
 * the method blind to scale: it closes in on a plane that thousands of points share just as it does
 * on any other, until their jitter tells them apart.
 *
 * The rounded pull is 0 where the residual is, as in Huber's loss. A corner rounded evenly to both
 * sides would push the plane of an extreme quantile ever further out. */
#include "estimators/quantile/newton.h"

#include "base/hash.h"
#include "kernels/kernels.h"

enum { MOST_STEPS = 40, MOST_PROBES = 24 };

typedef struct {
    Newton *newton;
    const Points *points;
    size_t dimension;
    size_t steps;
    Rounding rounding;
    Bordered hessian;
    ProductRoom room;
    double damping; /* as in Levenberg and Marquardt's method */
    bool singular;
    double *gradient, *direction;
    Arena equations;
} Descent;

/* Sets the width that takes in `inside` points, and adds their curvature to the Hessian. What is
 * left of the earlier Hessians steadies it. */
static void update_hessian(Descent *descent, size_t inside) {
    const double memory = 0.25;
    Newton *newton = descent->newton;
    const Points *points = descent->points;
    double *distances = newton->changes;
    double above = 0.5 / newton->problem->quantile;
    double below = 0.5 / (newton->problem->quantile - 1);
    for (size_t i = 0; i < points->count; i++) {
        double residual = newton->residuals[i] * newton->sharpness[i];
        distances[i] = residual * above > residual * below ? residual * above : residual * below;
    }
    double width = rank_least(distances, points->count, inside, newton->rows, newton->ranked);
    descent->rounding.width = width;

    for (size_t j = 0; j < descent->dimension; j++)
        for (size_t k = 0; k < descent->hessian.columns; k++)
            matrix_row(&descent->hessian, j).high[k] *= memory;
    const double *weights = points_field(points, POINT_WEIGHT);
    double *curvatures = newton->pulls;
    for (size_t i = 0; i < inside; i++) {
        uint32_t row = newton->rows[i];
        curvatures[i] = (1 - memory) * weights[row] * newton->sharpness[row] / (2 * width);
    }
    points_add_products(points, newton->rows, curvatures, inside, &descent->room,
                        &descent->hessian);
}

/* A level that lies far from the plane has no point inside, and so no curvature. Reweighted least
 * squares gives every point one, pull / residual, which steps such a level straight to its points.
 * This adds a share of that, from a sample in which high leverage is sure of a place. */
static void damp_hessian(Descent *descent, size_t inside) {
    const double per_coordinate = 10;
    Newton *newton = descent->newton;
    const Points *points = descent->points;
    const double *weights = points_field(points, POINT_WEIGHT);
    const double *leverages = points_field(points, POINT_LEVERAGE);
    uint32_t *rows = newton->rows + inside;
    double least_chance = per_coordinate * (double)descent->dimension / (double)points->count;
    double due = hash_to_unit(hash_mix(descent->steps));
    size_t count = 0;
    for (size_t i = 0; i < points->count && inside + count < points->count; i++) {
        double chance = least_chance + per_coordinate * leverages[i];
        chance = chance < 1 ? chance : 1;
        due += chance;
        if (due < 1)
            continue;
        due -= 1;
        double residual = newton->residuals[i];
        double pull = weights[i] * fabs(newton->problem->quantile - (residual < 0));
        double distance = fabs(residual) + descent->rounding.width * leverages[i];
        newton->pulls[count] = descent->damping * pull / (distance * chance);
        rows[count++] = (uint32_t)i;
    }
    points_add_products(points, rows, newton->pulls, count, &descent->room, &descent->hessian);
}

static taut_status find_direction(Descent *descent, taut_error *error) {
    size_t dimension = descent->dimension;
    const double *linear = descent->newton->problem->linear;
    descent->rounding.step = 0;
    kernels()->quantile->pull_rounded(&descent->rounding, descent->newton->pulls);
    for (size_t j = 0; j < dimension; j++)
        descent->gradient[j] = linear ? linear[j] : 0;
    points_project(descent->points, descent->newton->pulls, descent->gradient);

    arena_reset(&descent->equations);
    Elimination factors;
    TRY(bordered_eliminate(&descent->equations, &descent->hessian, descent->room.team, &factors,
                           error));
    bordered_solve(&factors, descent->gradient, descent->direction);
    descent->singular = factors.singular;
    return TAUT_OK;
}

/* A step along the direction, and the rate at which the rounded loss falls there. */
typedef struct {
    double step, fall;
} Probe;

static double next_step(Probe start, Probe short_of, Probe past) {
    if (isinf(past.step)) {
        double growth = start.fall / (start.fall - short_of.fall);
        return short_of.step * (growth > 0 && growth < 32 ? fmax(growth, 1.5) : 32);
    }
    if (short_of.step > 0 && past.step > 8 * short_of.step)
        return sqrt(short_of.step) * sqrt(past.step);
    double share = short_of.fall / (short_of.fall - past.fall);
    return short_of.step + (past.step - short_of.step) * fmin(fmax(share, 0.1), 0.9);
}

/* A step near the bottom of the line, or 0 if there seems to be none. */
static double search_line(Descent *descent) {
    Newton *newton = descent->newton;
    const double *linear = newton->problem->linear;
    double linear_fall = linear ? doubles_dot(linear, descent->direction, descent->dimension) : 0;
    Probe start = {0, doubles_dot(descent->gradient, descent->direction, descent->dimension)};
    Probe short_of = start;
    Probe past = {INFINITY, 0};
    Probe probe = {.step = 1};
    for (int tried = 0; start.fall > 0 && tried < MOST_PROBES; tried++) {
        descent->rounding.step = probe.step;
        probe.fall =
            linear_fall + kernels()->quantile->pull_rounded(&descent->rounding, newton->pulls);
        if (fabs(probe.fall) < 0.2 * start.fall)
            return probe.step;
        *(probe.fall > 0 ? &short_of : &past) = probe;
        probe.step = next_step(start, short_of, past);
    }
    return isinf(past.step) ? 0 : short_of.step;
}

/* How far the step moves the points that were inside, in widths. */
static double distance_moved(const Descent *descent, size_t inside, double step) {
    const Newton *newton = descent->newton;
    double total = 0;
    for (size_t i = 0; i < inside; i++)
        total += fabs(newton->changes[newton->rows[i]]) * newton->sharpness[newton->rows[i]];
    return step * total / (descent->rounding.width * (double)inside);
}

static taut_status descend(Descent *descent, taut_error *error) {
    Newton *newton = descent->newton;
    size_t count = descent->points->count;
    /* Many points inside give a steady Hessian; few give a loss that is nearly the true one. */
    double fewest = 3 * (double)descent->dimension + 12;
    double most = fmax(fewest, fmin(12 * (double)descent->dimension + 0.01 * (double)count + 50,
                                    (double)count / 3));
    /* The simplex method passes a few dozen points in less time than one more step would take. */
    double near = fewest + 110;
    double inside = most;
    while (descent->steps < MOST_STEPS && solver_may_go_on(newton->problem->team)) {
        descent->steps++;
        update_hessian(descent, (size_t)inside);
        if (!(descent->rounding.width > 0))
            break;
        if (descent->damping > 0)
            damp_hessian(descent, (size_t)inside);
        TRY(find_direction(descent, error));
        points_apply(descent->points, descent->direction, newton->changes, NULL);
        double step = search_line(descent);
        if (step == 0)
            break;
        for (size_t i = 0; i < count; i++)
            newton->residuals[i] -= step * newton->changes[i];
        double moved = distance_moved(descent, (size_t)inside, step);
        bool faltered = descent->singular || step < 0.5;
        if (faltered && descent->damping < 1) {
            descent->damping = fmin(4 * descent->damping + 0.1, 1);
            continue;
        }
        descent->damping *= 0.5;
        /* The plane is now about as far from the optimum as this step meant to move it, or less. */
        moved /= faltered ? step : 1;
        if (inside * moved < 0.4 * near && inside <= 2 * near)
            break;
        inside = fmin(fmax(inside * fmin(fmax(moved, 0.2), 1.25), fewest), most);
    }
    return TAUT_OK;
}

taut_status newton_approach(Newton *newton, Arena *arena, taut_error *error) {
    const Points *points = newton->problem->points;
    size_t dimension = points->shape.dimension;
    Descent descent = {
        .newton = newton,
        .points = points,
        .dimension = dimension,
        .damping = points->shape.entry_count ? 0.1 : 0,
        .rounding = {.loss = points_loss(points, newton->problem->quantile),
                     .residuals = newton->residuals,
                     .changes = newton->changes,
                     .sharpness = newton->sharpness},
        .gradient = NEW(arena, double, dimension),
        .direction = NEW(arena, double, dimension),
    };
    TRY(arena_check(arena, error));
    TRY(bordered_new(arena, shared_count(points->shape), points->shape.level_count,
                     &descent.hessian, error));
    TRY(product_room_new(arena, points->shape, newton->problem->team, &descent.room, error));
    taut_status status = descend(&descent, error);
    arena_free(&descent.equations);
    return status;
}
