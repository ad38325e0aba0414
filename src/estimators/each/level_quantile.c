/* A quantile for one level, from its rows.
 *
 * Least squares comes first, to find the aliased columns. Values are centred on their medians,
 * which an outlier cannot drag away. The solver works in doubles, so nearly dependent columns are
 * whitened for it, and a fit whose residuals are tiny beside its target is solved again for the
 * residuals themselves. */
#include "estimators/each/level_squares.h"
#include "estimators/quantile/solver.h"
#include "kernels/kernels.h"
#include "numeric/ranking.h"

/* The least of one of the rows' values that has this share of their weight at or below it. */
static taut_status rows_quantile(Arena *arena, RowList rows, size_t value, double share,
                                 double *found, taut_error *error) {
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

static taut_status sum_rows(LevelProblem *problem, RowList rows) {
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

/* The thresholds of an ordinary quantile fit: a column's variance inflation, and the residuals
 * beside the target. */
static const double WHITENED_BEYOND = 1e8;
static const double SOLVED_AGAIN_BELOW = 0x1p-12;

static double sum_of_squares(const LevelProblem *problem, size_t column) {
    return sums_product(problem->shape, problem->sums, column, column).high;
}

/* A point's coordinates are the whitener times its row, less those of aliased columns. Unless the
 * columns need it, that becomes a mere scaling by powers of two, which keeps ties exact. */
static void choose_coordinates(const LevelProblem *problem) {
    size_t columns = problem->shape->layout.count;
    LevelFit fit = problem->fit;
    for (size_t j = 0; j < columns; j++) {
        double variance = level_leverage(&fit, columns, &(Entry){j, dd(1)}, 1);
        if (variance * sum_of_squares(problem, j) > WHITENED_BEYOND)
            return;
    }
    memset(fit.whitener, 0, triangle(columns) * sizeof *fit.whitener);
    for (size_t j = 0; j < columns; j++)
        if (!fit.aliased[j])
            fit.whitener[triangle(j) + j] = ldexp(1, -ilogb(sqrt(sum_of_squares(problem, j))));
}

/* Sets a point's coordinates, and as its target the row's residual from the coefficients so far. */
static void place_point(const LevelProblem *problem, RowPlace at, const Points *points, size_t i) {
    LevelFit fit = problem->fit;
    Layout centred = problem->shape->layout;
    centred.centres = fit.centres;
    Entry entries[MOST_EACH_COLUMNS];
    size_t count = 0;
    layout_row(&centred, problem->shape->design, at.batch, at.row, entries, &count);
    Dd residual = dd_add(numbers_at(at.batch->values[centred.dense_count], at.row),
                         dd(-centred.centres[centred.dense_count]));
    for (const Entry *entry = entries; entry < entries + count; entry++)
        if (fit.coefficients[entry->column].high != 0)
            residual =
                dd_add_product(residual, dd_negate(fit.coefficients[entry->column]), entry->value);
    points_edit(points, POINT_TARGET)[i] = residual.high;
    for (size_t j = 0, coordinate = 0; j < centred.count; j++) {
        const double *row = fit.whitener + triangle(j);
        Dd along = dd(0);
        for (const Entry *entry = entries; entry < entries + count; entry++)
            if (entry->column <= j && row[entry->column] != 0)
                along = dd_add_product(along, dd(row[entry->column]), entry->value);
        if (!fit.aliased[j])
            points->numbers[coordinate++ * points->capacity + i] = along.high;
    }
}

static taut_status make_points(const LevelProblem *problem, RowList rows, Points *points) {
    size_t rank = (size_t)problem->fit.summary->rank;
    *points = (Points){.shape = {.dimension = rank, .dense_count = rank}};
    TRY(points_append_zeros(points, rows.count, problem->arena, problem->error));
    for (size_t i = 0; i < rows.count; i++) {
        RowPlace at = rows.rows[i];
        place_point(problem, at, points, i);
        points_edit(points, POINT_WEIGHT)[i] = row_weight(at.batch, at.row);
        points_edit(points, POINT_LEVERAGE)[i] = 1;
        points_edit(points, POINT_JITTER)[i] = 2 * hash_to_unit(hash_number(0, i)) - 1;
    }
    return TAUT_OK;
}

static void add_to_coefficients(const LevelProblem *problem, const TiltedPlane *plane) {
    LevelFit fit = problem->fit;
    for (size_t j = 0, coordinate = 0; j < problem->shape->layout.count; j++) {
        for (size_t k = 0; !fit.aliased[j] && k <= j; k++)
            fit.coefficients[k] = dd_add_product(
                fit.coefficients[k], dd(fit.whitener[triangle(j) + k]), plane->exact[coordinate]);
        coordinate += !fit.aliased[j];
    }
}

/* Moves the coefficients to the optimum, and measures its errors. `floor` is as in
 * QuantileProblem. */
static taut_status descend(const LevelProblem *problem, RowList rows, double quantile,
                           double floor) {
    LevelSummary *summary = problem->fit.summary;
    Points points;
    TiltedPlane plane;
    double *residuals = NEW_RAW(problem->arena, double, 2 * rows.count);
    TRY(tilted_plane_new(problem->arena, (size_t)summary->rank, &plane, problem->error));
    TRY(make_points(problem, rows, &points));
    QuantileProblem search = {.points = &points, .quantile = quantile, .floor = floor};
    QuantileSolution solution = {.outcome = QUANTILE_OPTIMAL};
    if (summary->rank > 0)
        TRY(quantile_solve(&search, &plane, &solution, problem->error));
    if (solution.outcome != QUANTILE_OPTIMAL) {
        summary->outcome = LEVEL_UNSTABLE;
        return TAUT_OK;
    }
    add_to_coefficients(problem, &plane);
    quantile_residuals(&search, &plane, residuals, residuals + rows.count);
    summary->errors = kernels()->algebra->error_sums(
        residuals, 0, points_field(&points, POINT_WEIGHT), points.count);
    return TAUT_OK;
}

static taut_status solve_rows(LevelProblem problem, RowList rows) {
    double quantile = problem.loss.quantile;
    const Layout *layout = &problem.shape->layout;
    LevelSummary *summary = problem.fit.summary;
    problem.fit.whitener = NEW(problem.arena, double, triangle(layout->count));
    TRY(sum_rows(&problem, rows));
    TRY(level_squares_solve(&problem, false));
    if (summary->outcome != LEVEL_FITTED)
        return TAUT_OK;
    choose_coordinates(&problem);
    memset(problem.fit.coefficients, 0, layout->count * sizeof(Dd));
    TRY(descend(&problem, rows, quantile, 0));
    double size = sqrt(sum_of_squares(&problem, layout->count) / summary->errors.weight);
    double miss = summary->errors.absolute / summary->errors.weight;
    if (summary->outcome != LEVEL_FITTED || !(miss < SOLVED_AGAIN_BELOW * size))
        return TAUT_OK;
    summary->precise = true;
    return descend(&problem, rows, quantile,
                   PERFECT_FIT * (size + fabs(problem.fit.centres[layout->dense_count])));
}

static taut_status find_baseline(const LevelProblem *problem, RowList rows, Dd *baseline) {
    *baseline = dd(0);
    return rows_quantile(problem->arena, rows, problem->shape->layout.dense_count,
                         problem->loss.quantile, &baseline->high, problem->error);
}

const LevelMethod LEVEL_QUANTILE = {.solve_rows = solve_rows, .baseline = find_baseline};
