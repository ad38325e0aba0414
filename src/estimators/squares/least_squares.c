/* Least squares by Cholesky's method on the normal equations.
 *
 * Let A = [X y]'[X y] = L L'. Elimination is applied to A and to an identity matrix together, which
 * turns the identity into U = inverse(L'). Just before column k is divided by its pivot's root,
 * column k of U holds v = (-c, 1), where c regresses column k on those before it, column k of L
 * holds A v, and the pivot is v'A v, that regression's residual sum of squares. So one step finds
 * an aliased column with its dependency, and the same step on the last column finds the
 * coefficients.
 *
 * This is Gram-Schmidt with A as the inner product. A column loses digits only if its pivot is far
 * smaller than the terms that made it, and as in Gram-Schmidt the cure is to orthogonalise that
 * column again, here with exact products. */
#include "estimators/squares/least_squares.h"

#include "kernels/kernels.h"

/* Columns are finished a panel at a time. The panel is transposed, so that each lies together. */
enum { PANEL_COLUMNS = 32 };

typedef struct {
    Arena *arena;
    const NormalEquations *equations;
    LeastSquares *solution;
    Matrix lower, upper;
    size_t first;                    /* the panel's first column */
    Matrix lower_panel, upper_panel; /* a row for each of its columns */

    /* For orthogonalising again */
    Matrix precise; /* v, and A v */
    Matrix overlap; /* U'A v, and U times that */
    size_t spare_repeats;
} Elimination;

static NumbersOut column_in(const Elimination *work, const Matrix *panel, size_t column,
                            size_t from_row) {
    Matrix part = matrix_part(panel, column - work->first, from_row, 1, 0);
    return (NumbersOut){part.high, part.low};
}

static ColumnNoise noise_of(const Elimination *work, const double *combination, size_t count) {
    ColumnNoise total = {0};
    for (size_t i = 0; i < count; i++)
        noise_add(&total, work->equations->noise[i], combination[i]);
    return total;
}

/* ---- Orthogonalising again ------------------------------------------------------------------ */

/* How many times smaller than its terms a pivot may be. Beyond the first, rounding in the products
 * reaches its twelfth digit. Beyond the second, so does merely rounding v to doubles. */
static const double TOLERATED_CANCELLATION = 2e3;
static const double CURABLE_CANCELLATION = 1e8;

static double size_of_terms(const Elimination *work, size_t k) {
    const double *combination = column_in(work, &work->upper_panel, k, 0).high;
    double total = 0;
    for (size_t i = 0; i <= k; i++) {
        double term = combination[i] * work->equations->exact->norms[i];
        total += term * term;
    }
    return total;
}

/* Takes from v its part along the columns before k, and returns that part's sum of squares. */
static double remove_overlap(const Elimination *work, size_t k) {
    const Matrix finished = matrix_part(&work->upper, 0, 0, k, k);
    const Matrix overlap = matrix_part(&work->overlap, 0, 0, 1, k);
    double *step = matrix_row(&work->overlap, 1).high;
    matrix_clear(&work->overlap);
    for (size_t i = 0; i < k; i++) {
        Summand row = {
            {matrix_row(&finished, i).high + i, NULL}, 0, matrix_get(&work->precise, 1, i)};
        kernels()->algebra->combine(&row, 1, k - i, (NumbersOut){overlap.high + i, NULL});
    }
    matrix_add_cross(&(Matrix){k, 1, 1, step, NULL}, &finished, &overlap, CROSS_UPPER);
    kernels()->algebra->combine(&(Summand){{step, NULL}, 0, dd(-1)}, 1, k,
                                matrix_row(&work->precise, 0));
    Numbers amounts = {overlap.high, NULL};
    return numbers_dot(amounts, amounts, k).high;
}

/* A round leaves about 2^-30 of what it removes, at worst. That is enough to know that a column is
 * aliased. But another column goes on to use A v, which was taken before the round. */
static bool has_settled(const Elimination *work, size_t k, double pivot, double removed) {
    double noise = noise_of(work, work->precise.high, k + 1).sums;
    if (k < work->solution->count && pivot <= noise)
        removed *= 0x1p-30;
    return removed <= fmax(0x1p-80 * pivot, noise);
}

static double whole_if_near(double value) {
    return fabs(value - rint(value)) < 0x1p-30 ? rint(value) : value;
}

/* Leaves v in `precise`, and returns the pivot. Levels depend on each other in whole numbers, so if
 * the column looks aliased, starting from those usually leaves nothing to remove. */
static Dd orthogonalise_again(const Elimination *work, size_t k, bool looks_aliased) {
    enum { MOST_ROUNDS = 5 };
    const ExactProducts *exact = work->equations->exact;
    size_t size = work->lower.rows;
    NumbersOut combination = matrix_row(&work->precise, 0);
    Matrix product = matrix_part(&work->precise, 1, 0, 1, size);
    double *rounded = column_in(work, &work->upper_panel, k, 0).high;
    Matrix done = matrix_part(&work->upper_panel, 0, 0, k - work->first, k);
    Matrix their_place = matrix_part(&work->upper, 0, work->first, k, done.rows);
    matrix_transpose_into(&their_place, &done);
    matrix_clear(&work->precise);
    for (size_t i = 0; i < k; i++)
        combination.high[i] = looks_aliased ? whole_if_near(rounded[i]) : rounded[i];
    combination.high[k] = 1;

    Dd pivot = dd(0);
    bool settled = false;
    for (int round = 0; round < MOST_ROUNDS && !settled; round++) {
        matrix_clear(&product);
        exact->multiply(exact->context, numbers_of(combination), matrix_row(&product, 0));
        pivot = numbers_dot(numbers_of(combination), numbers_of(matrix_row(&product, 0)), k + 1);
        if (looks_aliased && pivot.high <= noise_of(work, combination.high, k + 1).sums)
            return pivot;
        double removed = remove_overlap(work, k);
        pivot = dd_subtract(pivot, dd(removed));
        settled = has_settled(work, k, pivot.high, removed);
    }
    work->solution->failed |= !settled;
    memcpy(rounded, combination.high, k * sizeof(double));
    memcpy(column_in(work, &work->lower_panel, k, k).high, product.high + k,
           (size - k) * sizeof(double));
    return pivot;
}

/* ---- One column ----------------------------------------------------------------------------- */

static void subtract_earlier_columns(const Elimination *work, size_t k) {
    Summand lower[PANEL_COLUMNS];
    Summand upper[PANEL_COLUMNS];
    size_t count = 0;
    for (size_t i = work->first; i < k; i++) {
        if (work->solution->aliased[i])
            continue;
        Numbers below = numbers_of(column_in(work, &work->lower_panel, i, k));
        Dd factor = dd_negate(numbers_at(below, 0));
        lower[count] = (Summand){below, 0, factor};
        upper[count++] =
            (Summand){numbers_of(column_in(work, &work->upper_panel, i, 0)), 0, factor};
    }
    const AlgebraKernels *algebra = kernels()->algebra;
    algebra->combine(lower, count, work->lower.rows - k, column_in(work, &work->lower_panel, k, k));
    algebra->combine(upper, count, k, column_in(work, &work->upper_panel, k, 0));
}

static void scale(NumbersOut numbers, size_t count, Dd factor) {
    for (size_t i = 0; !numbers.low && i < count; i++)
        numbers.high[i] *= factor.high;
    for (size_t i = 0; numbers.low && i < count; i++) {
        Dd product = dd_multiply(numbers_at(numbers_of(numbers), i), factor);
        numbers.high[i] = product.high;
        numbers.low[i] = product.low;
    }
}

static void record_aliased(const Elimination *work, size_t k, Numbers combination) {
    size_t terms = 0;
    for (size_t i = 0; i < k; i++)
        terms += combination.high[i] != 0;
    SparseRow dependency = sparse_row_new(work->arena, terms);
    for (size_t i = 0; i < k && !work->arena->failed; i++)
        if (combination.high[i] != 0)
            sparse_row_append(&dependency, i, dd_negate(numbers_at(combination, i)));
    work->solution->aliased[k] = true;
    work->solution->dependencies[k] = dependency;
}

static void finish_column(Elimination *work, size_t k) {
    LeastSquares *solution = work->solution;
    subtract_earlier_columns(work, k);
    NumbersOut lower = column_in(work, &work->lower_panel, k, k);
    NumbersOut upper = column_in(work, &work->upper_panel, k, 0);
    Numbers combination = numbers_of(upper);
    Dd pivot = numbers_at(numbers_of(lower), 0);
    double terms = work->equations->exact ? size_of_terms(work, k) : 0;
    bool repeated =
        terms > 0 && (k == solution->count || terms > TOLERATED_CANCELLATION * pivot.high);
    if (repeated) {
        pivot = orthogonalise_again(work, k, k < solution->count && pivot.high < 0x1p-40 * terms);
        combination = numbers_of(matrix_row(&work->precise, 0));
    }
    ColumnNoise noise = noise_of(work, combination.high, k + 1);
    if (k == solution->count) {
        for (size_t i = 0; i < k; i++)
            solution->coefficients[i] = dd_subtract(dd(0), numbers_at(combination, i));
        solution->residual_sum = pivot.high > NOISE_MARGIN * noise.sums ? pivot : dd(0);
        return;
    }
    Dd factor = dd(0);
    if (pivot.high > noise_floor(noise)) {
        factor = dd_divide(dd(1), dd_sqrt(pivot));
        solution->rank++;
        if (repeated)
            solution->failed |=
                work->spare_repeats-- == 0 || terms > CURABLE_CANCELLATION * pivot.high;
    } else {
        record_aliased(work, k, combination);
    }
    scale(lower, work->lower.rows - k, factor);
    scale(upper, k + 1, factor);
}

/* ---- All of them ---------------------------------------------------------------------------- */

static void finish_panel(Elimination *work, size_t first, size_t end) {
    size_t below = work->lower.rows - first;
    Matrix lower = matrix_part(&work->lower, first, first, below, end - first);
    Matrix upper = matrix_part(&work->upper, 0, first, end, end - first);
    Matrix lower_panel = matrix_part(&work->lower_panel, 0, first, end - first, below);
    Matrix upper_panel = matrix_part(&work->upper_panel, 0, 0, end - first, end);
    work->first = first;
    matrix_transpose_into(&lower_panel, &lower);
    matrix_transpose_into(&upper_panel, &upper);
    for (size_t k = first; k < end && !work->solution->failed; k++)
        finish_column(work, k);
    matrix_transpose_into(&lower, &lower_panel);
    matrix_transpose_into(&upper, &upper_panel);
}

/* Aliased columns are 0. With more columns than rows, that is all but the first few. */
static size_t live_end(const LeastSquares *solution, size_t first, size_t end) {
    while (end > first && solution->aliased[end - 1])
        end--;
    return end;
}

/* Halving the columns leaves nearly all of the work to large matrix products. */
static void eliminate(Elimination *work, size_t first, size_t end) {
    size_t panels = (end - first + PANEL_COLUMNS - 1) / PANEL_COLUMNS;
    if (panels == 1) {
        finish_panel(work, first, end);
        return;
    }
    Team *team = work->equations->team;
    size_t middle = first + panels / 2 * PANEL_COLUMNS;
    eliminate(work, first, middle);
    if (work->solution->failed || team_is_cancelled(team))
        return;
    size_t done = live_end(work->solution, first, middle) - first;
    size_t below = work->lower.rows - middle;

    Matrix multipliers = matrix_part(&work->lower, middle, first, end - middle, done);
    Matrix from = matrix_part(&work->lower, middle, first, below, done);
    Matrix to = matrix_part(&work->lower, middle, middle, below, end - middle);
    matrix_add_cross_as(&to, &from, &multipliers,
                        (CrossPlan){.flags = CROSS_SUBTRACT | CROSS_LOWER, .team = team});
    from = matrix_part(&work->upper, 0, first, first + done, done);
    to = matrix_part(&work->upper, 0, middle, first + done, end - middle);
    matrix_add_cross_as(&to, &from, &multipliers,
                        (CrossPlan){.flags = CROSS_SUBTRACT | CROSS_UPPER, .team = team});

    eliminate(work, middle, end);
}

void least_squares_invert(const LeastSquares *solution, Team *team) {
    size_t live = live_end(solution, 0, solution->count);
    Matrix whitener = matrix_part(&solution->whitener, 0, 0, live, live);
    const Matrix *inverse = &solution->inverse.kept;
    matrix_clear(inverse);
    matrix_add_cross_as(inverse, &whitener, &whitener,
                        (CrossPlan){.flags = CROSS_LOWER | CROSS_UPPER, .team = team});
    matrix_mirror(inverse);
}

static taut_status make_room(Elimination *work, Arena *scratch, taut_error *error) {
    size_t size = work->lower.rows;
    size_t panel = size_min(PANEL_COLUMNS, size);
    bool precise = work->lower.low != NULL;
    TRY(matrix_new(work->arena, size, size, precise, &work->upper, error));
    TRY(matrix_new_raw(scratch, panel, size, precise, &work->lower_panel, error));
    TRY(matrix_new_raw(scratch, panel, size, precise, &work->upper_panel, error));
    for (size_t i = 0; i < size; i++)
        matrix_set(&work->upper, i, i, dd(1));
    if (!work->equations->exact)
        return TAUT_OK;
    /* If more columns than this need it, a solve in double-double is quicker. */
    work->spare_repeats = 16 + size / 16;
    TRY(matrix_new_raw(scratch, 2, size, true, &work->precise, error));
    return matrix_new_raw(scratch, 2, size, false, &work->overlap, error);
}

taut_status least_squares_solve(Arena *arena, const NormalEquations *equations,
                                LeastSquares *solution, taut_error *error) {
    size_t count = equations->products.rows - 1;
    *solution = (LeastSquares){
        .count = count,
        .aliased = NEW(arena, bool, count),
        .coefficients = NEW(arena, Dd, count),
        .dependencies = NEW(arena, SparseRow, count),
    };
    TRY(arena_check(arena, error));
    Elimination work = {
        .arena = arena, .equations = equations, .solution = solution, .lower = equations->products};
    Arena scratch = {0};
    taut_status status = make_room(&work, &scratch, error);
    if (status == TAUT_OK)
        eliminate(&work, 0, count + 1);
    arena_free(&scratch);
    TRY(status);

    /* L has served, and its memory takes the inverse. */
    solution->whitener = matrix_part(&work.upper, 0, 0, count, count);
    solution->inverse = inverse_of_matrix(matrix_part(&work.lower, 0, 0, count, count));
    if (!solution->failed)
        least_squares_invert(solution, equations->team);
    TRY(team_check(equations->team, error));
    return arena_check(arena, error);
}

taut_status least_squares_refine(Arena *arena, NormalEquations whitened, Matrix *whitener,
                                 LeastSquares *solution, taut_error *error) {
    const Matrix first = *whitener;
    whitened.noise = NEW(arena, ColumnNoise, first.columns + 1);
    TRY(arena_check(arena, error));
    LeastSquares step;
    TRY(least_squares_solve(arena, &whitened, &step, error));

    Matrix transposed;
    TRY(matrix_transpose(arena, &step.whitener, &transposed, error));
    TRY(matrix_new(arena, first.rows, first.columns, true, whitener, error));
    for (size_t i = 0; i < first.rows; i++)
        for (size_t k = 0; k < first.columns; k++)
            solution->coefficients[i] = dd_add_product(
                solution->coefficients[i], matrix_get(&first, i, k), step.coefficients[k]);
    matrix_add_cross_as(whitener, &first, &transposed, (CrossPlan){.team = whitened.team});
    solution->residual_sum = step.residual_sum;
    return team_check(whitened.team, error);
}
