/* Nearly every level is small and well conditioned, and Cholesky's method in doubles settles it in
 * a fraction of a microsecond. The others go to the solver of ordinary fits, with the same model of
 * noise, so that it finds the same columns aliased. docs/numerics.md explains the constants. */
#include "estimators/each/level_squares.h"

#include "estimators/squares/solution_error.h"

static const double ROUNDING = 0x1p-53;
static const double FINE_ROUNDING = 0x1p-106;

/* Relative errors: that coefficients from doubles may have, that their residual sum may, and beyond
 * which a precise answer is refused. */
static const double ASSURED = 1e-11;
static const double ASSURED_RESIDUALS = 1e-9;
static const double TOLERATED = 1e-6;

/* Sums of squares of a column, or of the target. */
typedef struct {
    double centred;
    double as_added; /* about its first shift, if that is more */
    double whole;    /* about 0 */
    double centre;
    bool left_out; /* it stands in for a reference level */
} ColumnSize;

typedef struct {
    const LevelProblem *problem;
    const Layout *layout;
    LevelFit fit;
    size_t count; /* of columns, and so the target's index */
    ColumnSize *sizes;
} Solver;

static Dd product(const Solver *solver, size_t i, size_t j) {
    return sums_product(solver->problem->shape, solver->problem->sums, i, j);
}

static int value_of(const Solver *solver, size_t column) {
    return column == solver->count
               ? (int)solver->layout->dense_count
               : layout_value(solver->layout, solver->problem->shape->design, column);
}

static bool is_dense(const Solver *solver, size_t column) {
    return column == solver->count || solver->layout->origins[column].block == DENSE_BLOCK;
}

static void centre_and_measure(const Solver *solver, bool on_means) {
    const LevelShape *shape = solver->problem->shape;
    LevelSums *sums = solver->problem->sums;
    double *centres = solver->fit.centres;
    memcpy(centres, sums->numbers, (solver->layout->dense_count + 1) * sizeof *centres);
    double weight = solver->fit.summary->errors.weight;
    for (size_t j = 0; j <= solver->count; j++) {
        ColumnSize *size = &solver->sizes[j];
        *size = (ColumnSize){.as_added = product(solver, j, j).high};
        if (j == 0 || !solver->layout->intercept || !is_dense(solver, j))
            continue;
        double *centre = &centres[value_of(solver, j)];
        *centre += on_means ? product(solver, j, 0).high / weight : 0;
        size->centre = *centre;
    }
    sums_recentre(shape, sums, centres);
    for (size_t j = 0; j <= solver->count; j++) {
        ColumnSize *size = &solver->sizes[j];
        size->centred = fabs(product(solver, j, j).high);
        size->as_added = size->as_added > size->centred ? size->as_added : size->centred;
        size->whole = size->centred + size->centre * size->centre * weight;
    }
}

static bool has_reference(const BlockColumns *block) {
    for (size_t cell = 0; cell < block->cell_count; cell++)
        if (block->columns[cell] == CELL_IS_REFERENCE)
            return true;
    return false;
}

/* A level or an indicator has a column because of other rows too, which may be held out. */
static bool is_in_every_fit(const Solver *solver, size_t column) {
    int value = value_of(solver, column);
    return is_dense(solver, column) &&
           (value < 0 || !solver->problem->shape->design->values[value].is_indicator);
}

/* Where the level's rows lack a block's reference, their first cell takes its place, as it would in
 * a fit of those rows alone. Returns how many coefficients that fit would have. */
static size_t choose_columns(const Solver *solver) {
    const Layout *layout = solver->layout;
    const bool *met = sums_met_reference(solver->problem->shape, solver->problem->sums);
    size_t wanted = 0;
    for (size_t j = 0; j < solver->count; j++)
        wanted += is_in_every_fit(solver, j) || solver->sizes[j].as_added > 0;
    for (size_t b = 0; b < layout->block_count; b++) {
        if (met[b] || !has_reference(&layout->blocks[b]))
            continue;
        for (size_t j = 0; j < solver->count; j++) {
            if (layout->origins[j].block == (int32_t)b && solver->sizes[j].as_added > 0) {
                solver->sizes[j].left_out = solver->fit.summary->own_reference = true;
                wanted--;
                break;
            }
        }
    }
    return wanted;
}

/* Values are scaled for the whole table, so one level's may still be too small to square. */
static bool has_vanished_column(const Solver *solver) {
    const LevelShape *shape = solver->problem->shape;
    for (size_t j = solver->layout->intercept; j <= solver->count; j++) {
        const ColumnSize *size = &solver->sizes[j];
        if (size->whole < 0x1p-700 && is_dense(solver, j) &&
            (shape->precise ? sums_inexact(shape, solver->problem->sums)[value_of(solver, j)]
                            : size->centre != 0 || size->whole > 0))
            return true;
    }
    return false;
}

/* ---- Dependencies --------------------------------------------------------------------------- */

/* As in an ordinary fit, predictions ignore a number that was merely constant. */
static bool is_constant(const Solver *solver, size_t column) {
    const ColumnSize *size = &solver->sizes[column];
    return is_dense(solver, column) && size->centred <= 0x1p-98 * size->whole;
}

/* Adds an aliased column less the combination that it equals, as find_dependency does. A column of
 * zeros is a cell that the level never saw, and takes its units from the other levels' rows. */
static void add_dependency(const Solver *solver, size_t aliased, const SparseRow *terms) {
    double offsets = fabs(solver->sizes[aliased].centre);
    for (size_t e = 0; e < terms->count; e++)
        offsets += fabs(terms->values.high[e] * solver->sizes[terms->columns[e]].centre);
    double unit =
        sqrt(solver->sizes[aliased].centred / solver->fit.summary->errors.weight) + 1e-7 * offsets;
    int value = value_of(solver, aliased);
    if (unit == 0 && value >= 0)
        unit = 1e-6 * fmax(fabs(solver->layout->ranges[value].least),
                           fabs(solver->layout->ranges[value].greatest));
    double multiple = (1 + hash_to_unit(hash_number(0, aliased))) / (unit > 0 ? unit : 1);
    solver->fit.summary->has_dependency = true;
    solver->fit.dependency[aliased] += multiple;
    for (size_t e = 0; e < terms->count; e++)
        solver->fit.dependency[terms->columns[e]] -= multiple * terms->values.high[e];
}

/* ---- In doubles ----------------------------------------------------------------------------- */

/* Overwrites the products A = L L' with L, but for its diagonal, which is inverted, and its last
 * entry, which is the residual sum. False if a column other than one of zeros may be aliased. */
static bool factorise(const Solver *solver, double *lower) {
    for (size_t i = 0; i <= solver->count; i++) {
        double *row = lower + triangle(i);
        for (size_t j = 0; j <= i; j++) {
            const double *earlier = lower + triangle(j);
            double rest = row[j];
            for (size_t k = 0; k < j; k++)
                rest -= row[k] * earlier[k];
            row[j] = j < i ? rest * earlier[j] : rest;
        }
        const ColumnSize *size = &solver->sizes[i];
        /* Integers this large may differ in their low words alone. */
        if (size->as_added == 0 && fabs(size->centre) >= 0x1p53)
            return false;
        if (i == solver->count)
            break;
        solver->fit.aliased[i] = size->as_added == 0;
        if (solver->fit.aliased[i])
            continue;
        if (!(row[i] > 1e-6 * size->as_added))
            return false;
        row[i] = 1 / sqrt(row[i]);
    }
    return true;
}

/* The whitener is the inverse of L, and the coefficients are its transpose times L's last row. */
static void back_substitute(const Solver *solver, const double *lower) {
    double *whitener = solver->fit.whitener;
    const double *last = lower + triangle(solver->count);
    for (size_t i = 0; i < solver->count; i++) {
        const double *row = lower + triangle(i);
        solver->fit.coefficients[i] = dd(0);
        for (size_t j = 0; j <= i; j++) {
            double sum = j == i;
            for (size_t k = j; k < i; k++)
                sum -= row[k] * whitener[triangle(k) + j];
            whitener[triangle(i) + j] = sum * row[i];
            solver->fit.coefficients[j].high += sum * row[i] * last[i];
        }
    }
}

/* The residuals' terms, squared: as the sums held them, and as the table does. */
static ColumnSize size_of_terms(const Solver *solver) {
    ColumnSize terms = solver->sizes[solver->count];
    for (size_t j = 0; j < solver->count; j++) {
        double slope = solver->fit.coefficients[j].high;
        terms.as_added += slope * slope * solver->sizes[j].as_added;
        terms.whole += slope * slope * solver->sizes[j].whole;
    }
    return terms;
}

/* First-order estimates of what summing and reading in doubles have cost. */
static bool is_assured(const Solver *solver, double residual_sum) {
    double inflation = 0;
    double whole_inflation = 0;
    for (size_t i = 0; i < solver->count; i++) {
        for (size_t j = 0; j <= i; j++) {
            double entry = solver->fit.whitener[triangle(i) + j];
            inflation += entry * entry * solver->sizes[j].as_added;
            whole_inflation += entry * entry * solver->sizes[j].whole;
        }
    }
    const ColumnSize *target = &solver->sizes[solver->count];
    ColumnSize terms = size_of_terms(solver);
    double summing = ROUNDING * (2 + sqrt((double)solver->problem->sums->additions) / 2);
    if (summing * inflation + ROUNDING * sqrt(whole_inflation) > ASSURED)
        return false;
    if (target->as_added == 0)
        return true;
    double reading = ROUNDING * sqrt(terms.whole);
    double moved = summing * inflation * sqrt(terms.as_added) + reading * sqrt(inflation);
    bool saturated = solver->fit.summary->rows == solver->fit.summary->rank;
    return moved <= ASSURED * sqrt(target->centred) &&
           (saturated || summing * terms.as_added + 2 * reading * sqrt(fabs(residual_sum)) <=
                             ASSURED_RESIDUALS * residual_sum);
}

static void solve_in_doubles(const Solver *solver) {
    LevelSummary *summary = solver->fit.summary;
    double *lower = sums_products(solver->problem->shape, solver->problem->sums).high;
    if (summary->own_reference || !factorise(solver, lower))
        return;
    back_substitute(solver, lower);
    for (size_t j = 0; j < solver->count; j++)
        summary->rank += !solver->fit.aliased[j];
    summary->errors.squares = lower[triangle(solver->count) + solver->count];
    if (!is_assured(solver, summary->errors.squares))
        return;
    summary->outcome = LEVEL_FITTED;
    for (size_t j = 0; j < solver->count; j++)
        if (solver->fit.aliased[j] && !is_constant(solver, j))
            add_dependency(solver, j, &(SparseRow){0});
}

/* ---- In double-double ----------------------------------------------------------------------- */

static void fill_noise(const Solver *solver, ColumnNoise *noise) {
    LevelSums *sums = solver->problem->sums;
    double summing = FINE_ROUNDING * (8 + sqrt((double)sums->additions));
    for (size_t j = 0; j <= solver->count; j++) {
        int value = value_of(solver, j);
        bool inexact = value >= 0 && sums_inexact(solver->problem->shape, sums)[value];
        double magnitude = inexact ? sqrt(solver->sizes[j].whole) : 0;
        noise[j] = (ColumnNoise){sqrt(summing * solver->sizes[j].as_added),
                                 2 * FINE_ROUNDING * magnitude, 8 * ROUNDING * magnitude};
    }
}

static taut_status solve_columns(const Solver *solver, const ColumnNoise *noise, bool all,
                                 LeastSquares *solution) {
    const LevelProblem *problem = solver->problem;
    NormalEquations equations = {.noise = noise};
    size_t width = solver->count + 1;
    TRY(matrix_new(problem->arena, width, width, true, &equations.products, problem->error));
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j <= i; j++)
            if (all || !(solver->sizes[i].left_out || solver->sizes[j].left_out))
                matrix_set(&equations.products, i, j, product(solver, i, j));
    return least_squares_solve(problem->arena, &equations, solution, problem->error);
}

static void take_solution(const Solver *solver, const LeastSquares *solution,
                          const double *scales) {
    LevelFit fit = solver->fit;
    fit.summary->outcome = LEVEL_FITTED;
    fit.summary->rank = (int32_t)solution->rank;
    fit.summary->errors.squares = solution->residual_sum.high;
    for (size_t i = 0; i < solver->count; i++) {
        Dd coefficient = solution->coefficients[i];
        fit.coefficients[i] = fabs(coefficient.high) < 0x1p-96 * scales[i] ? dd(0) : coefficient;
        fit.aliased[i] = solution->aliased[i];
        for (size_t j = 0; fit.whitener && j <= i; j++)
            fit.whitener[triangle(i) + j] = matrix_get(&solution->whitener, j, i).high;
    }
}

static taut_status solve_precisely(const Solver *solver) {
    const LevelProblem *problem = solver->problem;
    ColumnNoise *noise = NEW_RAW(problem->arena, ColumnNoise, solver->count + 1);
    double *scales = NEW_RAW(problem->arena, double, solver->count);
    TRY(arena_check(problem->arena, problem->error));
    fill_noise(solver, noise);
    LeastSquares solution;
    TRY(solve_columns(solver, noise, true, &solution));
    for (size_t j = 0; j < solver->count; j++)
        if (solution.aliased[j] && !is_constant(solver, j))
            add_dependency(solver, j, &solution.dependencies[j]);
    if (solver->fit.summary->own_reference) {
        LeastSquares recoded;
        TRY(solve_columns(solver, noise, false, &recoded));
        solution = recoded.rank == solution.rank ? recoded : solution;
    }
    ColumnNoise target = noise[solver->count];
    double size =
        fmax(sqrt(solver->sizes[solver->count].centred), fmax(target.uncertainty, target.sums));
    for (size_t j = 0; j < solver->count; j++)
        scales[j] = size / sqrt(solver->sizes[j].centred);
    SolutionError expected = solution_error(&solution, noise, scales);
    if (expected.coefficients <= TOLERATED && expected.std_errors <= TOLERATED)
        take_solution(solver, &solution, scales);
    return TAUT_OK;
}

taut_status level_squares_solve(const LevelProblem *problem, bool on_means) {
    const Layout *layout = &problem->shape->layout;
    Solver solver = {problem, layout, problem->fit, layout->count,
                     NEW_RAW(problem->arena, ColumnSize, layout->count + 1)};
    TRY(arena_check(problem->arena, problem->error));
    LevelSummary *summary = problem->fit.summary;
    Moments target = sums_target(problem->shape, problem->sums);
    *summary = (LevelSummary){.rows = problem->sums->rows,
                              .outcome = LEVEL_UNSTABLE,
                              .mean = target.mean,
                              .spread = target.squares,
                              .errors.weight = target.weight};
    centre_and_measure(&solver, on_means);
    if ((int64_t)choose_columns(&solver) > summary->rows)
        summary->outcome = LEVEL_TOO_SMALL;
    else if (has_vanished_column(&solver))
        return TAUT_OK;
    else if (problem->shape->precise)
        TRY(solve_precisely(&solver));
    else
        solve_in_doubles(&solver);
    if (summary->outcome != LEVEL_FITTED)
        return TAUT_OK;
    if (summary->rows == summary->rank)
        summary->errors.squares = 0;
    double in_doubles = ROUNDING * sqrt(size_of_terms(&solver).whole);
    summary->precise =
        problem->shape->precise && in_doubles > ASSURED / 10 * sqrt(summary->errors.squares);
    return TAUT_OK;
}

static taut_status solve_sums(const LevelProblem *problem) {
    return level_squares_solve(problem, true);
}

const LevelMethod LEVEL_SQUARES = {.solve_sums = solve_sums};
