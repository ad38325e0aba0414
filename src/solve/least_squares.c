/* Least squares by Cholesky's method on the normal equations.
 *
 * Let A = [X y]'[X y] = L L'. Elimination is applied to A and to an identity matrix together, which
 * turns the identity into U = inverse(L'). Just before column k is divided by its pivot's root,
 * column k of U holds v = (-c, 1), where c regresses column k on those before it, and the pivot is
 * that regression's residual sum of squares. So one step finds an aliased column with its
 * dependency, and the same step on the last column finds the coefficients.
 *
 * Errors are estimated to first order, taking the errors of different entries as independent. */
#include "solve/least_squares.h"

typedef struct {
    Arena *arena;
    Matrix lower, upper;
    const ColumnNoise *noise;
    LeastSquares *solution;
    size_t threads;
} Elimination;

static double square(double x) {
    return x * x;
}

/* The noise in a combination of columns, squared, when `weight` of another column joins it. */
static void add_noise(ColumnNoise *total, ColumnNoise column, double weight) {
    total->sums += square(weight * column.sums);
    total->values += square(weight * column.values);
    total->uncertainty += square(weight * column.uncertainty);
}

/* How far above its expected rounding error a pivot must be, to be told from 0. */
static const double PIVOT_MARGIN = 64;

static ColumnNoise noise_of_pivot(const Elimination *work, size_t k) {
    ColumnNoise total = {0};
    for (size_t i = 0; i <= k; i++)
        add_noise(&total, work->noise[i], matrix_get(&work->upper, i, k).high);
    return total;
}

static void scale_column(const Matrix *matrix, size_t column, size_t first, size_t end, Dd factor) {
    for (size_t i = first; i < end; i++) {
        Dd entry = matrix_get(matrix, i, column);
        if (entry.high != 0)
            matrix_set(matrix, i, column,
                       matrix->low ? dd_multiply(entry, factor) : dd(entry.high * factor.high));
    }
}

static void read_dependency(const Elimination *work, size_t k, Dd *coefficients) {
    for (size_t i = 0; coefficients && i < k; i++)
        coefficients[i] = dd_subtract(dd(0), matrix_get(&work->upper, i, k));
}

static void finish_column(const Elimination *work, size_t k) {
    LeastSquares *solution = work->solution;
    Dd pivot = matrix_get(&work->lower, k, k);
    ColumnNoise noise = noise_of_pivot(work, k);
    if (k == solution->count) {
        read_dependency(work, k, solution->coefficients);
        solution->residual_sum = pivot.high > PIVOT_MARGIN * noise.sums ? pivot : dd(0);
        return;
    }
    Dd factor = dd(0);
    if (pivot.high > PIVOT_MARGIN * noise.sums + noise.uncertainty) {
        factor = dd_divide(dd(1), dd_sqrt(pivot));
        solution->rank++;
    } else {
        solution->aliased[k] = true;
        solution->dependencies[k] = NEW(work->arena, Dd, k);
        read_dependency(work, k, solution->dependencies[k]);
    }
    scale_column(&work->lower, k, k, work->lower.rows, factor);
    scale_column(&work->upper, k, 0, k + 1, factor);
}

/* Aliased columns are 0. With more columns than rows, that is all but the first few. */
static size_t live_end(const LeastSquares *solution, size_t first, size_t end) {
    while (end > first && solution->aliased[end - 1])
        end--;
    return end;
}

/* Halving the columns leaves nearly all of the work to large matrix products. */
static void eliminate(const Elimination *work, size_t first, size_t end) {
    if (end - first == 1) {
        finish_column(work, first);
        return;
    }
    size_t middle = first + (end - first) / 2;
    size_t below = work->lower.rows - middle;
    eliminate(work, first, middle);
    size_t done = live_end(work->solution, first, middle) - first;

    Matrix multipliers = matrix_part(&work->lower, middle, first, end - middle, done);
    Matrix from = matrix_part(&work->lower, middle, first, below, done);
    Matrix to = matrix_part(&work->lower, middle, middle, below, end - middle);
    matrix_add_cross_as(
        &to, &from, &multipliers,
        (CrossPlan){.flags = CROSS_SUBTRACT | CROSS_LOWER, .threads = work->threads});
    from = matrix_part(&work->upper, 0, first, middle, done);
    to = matrix_part(&work->upper, 0, middle, middle, end - middle);
    matrix_add_cross_as(&to, &from, &multipliers,
                        (CrossPlan){.flags = CROSS_SUBTRACT, .threads = work->threads});

    eliminate(work, middle, end);
}

/* U U', a band of rows at a time so as to skip the zeros left of U's diagonal. */
static void multiply_out(const Matrix *upper, size_t size, const Matrix *inverse, size_t threads) {
    /* A narrow band skips more zeros, and a wide one gives threads rows to share. */
    const size_t band_rows = size < 1000 ? 48 : 192;
    matrix_clear(inverse);
    for (size_t first = 0; first < size; first += band_rows) {
        size_t height = size - first < band_rows ? size - first : band_rows;
        Matrix band = matrix_part(upper, first, first, height, size - first);
        Matrix above = matrix_part(upper, 0, first, first + height, size - first);
        Matrix out = matrix_part(inverse, first, 0, height, first + height);
        matrix_add_cross_as(&out, &band, &above, (CrossPlan){.threads = threads});
    }
    matrix_mirror(inverse);
}

taut_status least_squares_solve(Arena *arena, const Matrix *products, const ColumnNoise *noise,
                                LeastSquares *solution, taut_error *error) {
    return least_squares_solve_on(1, arena, products, noise, solution, error);
}

taut_status least_squares_solve_on(size_t threads, Arena *arena, const Matrix *products,
                                   const ColumnNoise *noise, LeastSquares *solution,
                                   taut_error *error) {
    size_t count = products->rows - 1;
    bool precise = products->low != NULL;
    *solution = (LeastSquares){
        .count = count,
        .aliased = NEW(arena, bool, count),
        .coefficients = NEW(arena, Dd, count),
        .dependencies = NEW(arena, Dd *, count),
    };
    TRY(arena_check(arena, error));
    Elimination work = {.arena = arena,
                        .lower = *products,
                        .noise = noise,
                        .solution = solution,
                        .threads = threads};
    TRY(matrix_new(arena, count + 1, count + 1, precise, &work.upper, error));
    for (size_t i = 0; i <= count; i++)
        matrix_set(&work.upper, i, i, dd(1));
    eliminate(&work, 0, count + 1);

    /* L has served, and its memory takes the inverse. */
    solution->whitener = matrix_part(&work.upper, 0, 0, count, count);
    solution->inverse = matrix_part(products, 0, 0, count, count);
    multiply_out(&solution->whitener, live_end(solution, 0, count), &solution->inverse, threads);
    return arena_check(arena, error);
}

taut_status least_squares_refine(Arena *arena, const Matrix *products, LeastSquares *solution,
                                 taut_error *error) {
    size_t count = solution->count;
    const ColumnNoise *none = NEW(arena, ColumnNoise, count + 1);
    TRY(arena_check(arena, error));
    LeastSquares step;
    TRY(least_squares_solve(arena, products, none, &step, error));

    Matrix first = solution->whitener;
    Matrix transposed;
    TRY(matrix_transpose(arena, &step.whitener, &transposed, error));
    TRY(matrix_new(arena, count, count, true, &solution->whitener, error));
    for (size_t i = 0; i < count; i++)
        for (size_t k = i; k < count; k++)
            solution->coefficients[i] = dd_add_product(
                solution->coefficients[i], matrix_get(&first, i, k), step.coefficients[k]);
    matrix_add_cross(&solution->whitener, &first, &transposed, 0);
    multiply_out(&solution->whitener, live_end(solution, 0, count), &solution->inverse, 1);
    solution->residual_sum = step.residual_sum;
    return TAUT_OK;
}

/* With C the inverse and r the residuals, an error dA in the products moves the coefficients b by
 * C dA (-b, 1), and an error E in the values moves them by C E' r + C X' E (-b, 1). */
SolutionError least_squares_error(const LeastSquares *solution, const ColumnNoise *noise,
                                  const double *scales) {
    size_t count = solution->count;
    ColumnNoise residual = {0};
    add_noise(&residual, noise[count], 1);
    for (size_t k = 0; k < count; k++)
        add_noise(&residual, noise[k], solution->coefficients[k].high);
    double residual_sum = solution->residual_sum.high;

    double amplification = 0; /* of the products' noise, into the fitted values' sum of squares */
    SolutionError worst = {
        .residuals = sqrt(residual.values / residual_sum),
        .residual_sum = residual.sums / residual_sum + 2 * sqrt(residual.values / residual_sum),
    };
    for (size_t j = 0; j < count; j++) {
        if (solution->aliased[j])
            continue;
        const double *inverse = matrix_row(&solution->inverse, j).high;
        ColumnNoise row = {0};
        for (size_t k = 0; k < count; k++)
            add_noise(&row, noise[k], inverse[k]);
        double moved = sqrt(row.sums) * sqrt(residual.sums) +
                       sqrt(row.values) * sqrt(residual_sum) +
                       sqrt(inverse[j]) * sqrt(residual.values);
        amplification += inverse[j] * square(noise[j].sums);
        double scale = fmax(fabs(solution->coefficients[j].high), scales[j]);
        if (moved > 0)
            worst.coefficients = fmax(worst.coefficients, moved / scale);
        worst.std_errors =
            fmax(worst.std_errors, row.sums / inverse[j] + sqrt(row.values / inverse[j]));
    }
    worst.residual_floor = PIVOT_MARGIN * (residual.values + amplification * residual.sums);
    return worst;
}
