/* Least squares comes first, to find the aliased columns. Values are centred on their medians,
 * which an outlier cannot drag away, and scaled by powers of two. */
#include "estimators/each/level_quantile.h"

#include "estimators/quantile/solver.h"
#include "kernels/kernels.h"
#include "numeric/ranking.h"

taut_status rows_quantile(Arena *arena, LevelRows rows, size_t value, double share, double *found,
                          taut_error *error) {
    Ranked *items = NEW_RAW(arena, Ranked, rows.count);
    TRY(arena_check(arena, error));
    double weight = 0;
    for (size_t i = 0; i < rows.count; i++) {
        RowPlace at = rows.rows[i];
        items[i] = (Ranked){at.batch->values[value].high[at.row], row_weight(at.batch, at.row), i};
        weight += items[i].weight;
    }
    /* The share is shaved because 0.07 * 100 is a hair above 7 in binary. */
    size_t place = rank_by_weight(items, rows.count, share * (1 - 0x1p-50) * weight);
    *found = items[size_min(place, rows.count - 1)].key;
    return TAUT_OK;
}

static taut_status sum_rows(LevelProblem *problem, LevelRows rows) {
    const LevelShape *shape = problem->shape;
    problem->sums = sums_new(problem->arena, shape, rows.rows->batch, rows.rows->row);
    TRY(arena_check(problem->arena, problem->error));
    for (size_t v = 0; shape->layout.intercept && v <= shape->layout.dense_count; v++)
        TRY(rows_quantile(problem->arena, rows, v, 0.5, &problem->sums->numbers[v],
                          problem->error));
    for (const RowPlace *at = rows.rows; at < rows.rows + rows.count; at++)
        sums_add_row(shape, problem->sums, at->batch, at->row);
    return TAUT_OK;
}

/* A column's place among the points' coordinates. */
typedef struct {
    size_t coordinate;
    double scale;
} Axis;

static void choose_axes(const LevelProblem *problem, Axis *axes) {
    double weight = problem->fit.summary->errors.weight;
    for (size_t j = 0, next = 0; j < problem->shape->layout.count; j++) {
        double squares = sums_product(problem->shape, problem->sums, j, j).high;
        if (!problem->fit.aliased[j])
            axes[j] = (Axis){next++, ldexp(1, -ilogb(sqrt(squares / weight)))};
    }
}

/* Lists a row's entries about the level's centres, and returns its target. */
static Dd centre_row(const LevelProblem *problem, RowPlace at, Entry *entries, size_t *count) {
    Layout centred = problem->shape->layout;
    centred.centres = problem->fit.centres;
    layout_row(&centred, problem->shape->design, at.batch, at.row, entries, count);
    return dd_add(numbers_at(at.batch->values[centred.dense_count], at.row),
                  dd(-centred.centres[centred.dense_count]));
}

static taut_status make_points(const LevelProblem *problem, LevelRows rows, const Axis *axes,
                               Points *points) {
    size_t rank = (size_t)problem->fit.summary->rank;
    *points = (Points){.shape = {.dimension = rank, .dense_count = rank}};
    TRY(points_append_zeros(points, rows.count, problem->arena, problem->error));
    for (size_t i = 0; i < rows.count; i++) {
        Entry entries[MOST_EACH_COLUMNS];
        size_t count = 0;
        RowPlace at = rows.rows[i];
        points_edit(points, POINT_TARGET)[i] = centre_row(problem, at, entries, &count).high;
        for (const Entry *entry = entries; entry < entries + count; entry++)
            if (!problem->fit.aliased[entry->column])
                points->numbers[axes[entry->column].coordinate * points->capacity + i] =
                    entry->value.high * axes[entry->column].scale;
        points_edit(points, POINT_WEIGHT)[i] = row_weight(at.batch, at.row);
        points_edit(points, POINT_LEVERAGE)[i] = 1;
        points_edit(points, POINT_JITTER)[i] = 2 * hash_to_unit(hash_number(0, i)) - 1;
    }
    return TAUT_OK;
}

static taut_status measure_errors(const LevelProblem *problem, const QuantileProblem *quantile,
                                  const TiltedPlane *plane) {
    const Points *points = quantile->points;
    double *residuals = NEW_RAW(problem->arena, double, points->count);
    double *scratch = NEW_RAW(problem->arena, double, points->count);
    TRY(arena_check(problem->arena, problem->error));
    quantile_residuals(quantile, plane, residuals, scratch);
    problem->fit.summary->errors = kernels()->algebra->error_sums(
        residuals, 0, points_field(points, POINT_WEIGHT), points->count);
    return TAUT_OK;
}

taut_status level_quantile_solve(LevelProblem problem, LevelRows rows, double quantile) {
    LevelFit fit = problem.fit;
    size_t columns = problem.shape->layout.count;
    TRY(sum_rows(&problem, rows));
    TRY(level_squares_solve(&problem, false));
    if (fit.summary->outcome != LEVEL_FITTED)
        return TAUT_OK;
    Axis *axes = NEW(problem.arena, Axis, columns);
    TiltedPlane plane;
    TRY(tilted_plane_new(problem.arena, (size_t)fit.summary->rank, &plane, problem.error));
    choose_axes(&problem, axes);
    Points points;
    TRY(make_points(&problem, rows, axes, &points));
    QuantileProblem search = {.points = &points, .quantile = quantile};
    QuantileSolution solution = {.outcome = QUANTILE_OPTIMAL};
    if (fit.summary->rank > 0)
        TRY(quantile_solve(&search, &plane, &solution, problem.error));
    if (solution.outcome != QUANTILE_OPTIMAL) {
        fit.summary->outcome = LEVEL_UNSTABLE;
        return TAUT_OK;
    }
    for (size_t j = 0; j < columns; j++)
        if (!fit.aliased[j])
            fit.coefficients[j] = dd_multiply(plane.exact[axes[j].coordinate], dd(axes[j].scale));
    return measure_errors(&problem, &search, &plane);
}
