/* With D the absorbed columns' diagonal products and B their products with the others, let
 * G = inverse(D) B' regress the others on them. The others, less that, have the products A - B G,
 * with whitener W and inverse V. The whole inverse then holds V among the others, -G V between the
 * two kinds, and inverse(D) + (G W) (G W)' among the absorbed: a sum of squares, in which nothing
 * cancels.
 *
 * A level meets few levels of another factor, so products with B and G skip their zeros. */
#include "solve/absorb.h"

#include "kernels/kernels.h"

typedef struct {
    const Partitioned *problem;
    Matrix slopes;     /* G, with a last column for the target */
    Matrix sum;        /* one row of a product, always in double-double */
    Summand *summands; /* room for the terms of that row */
} Absorption;

static taut_status regress_on_absorbed(Arena *arena, Absorption *work, taut_error *error) {
    const Matrix *crossed = &work->problem->crossed;
    TRY(matrix_transpose(arena, crossed, &work->slopes, error));
    for (size_t a = 0; a < crossed->columns; a++) {
        Dd inverse = dd_divide(dd(1), work->problem->squares[a]);
        for (size_t i = 0; i < crossed->rows; i++)
            if (matrix_get(&work->slopes, a, i).high != 0)
                matrix_set(&work->slopes, a, i,
                           dd_multiply(matrix_get(&work->slopes, a, i), inverse));
    }
    work->summands = NEW_RAW(arena, Summand, crossed->rows + crossed->columns);
    TRY(arena_check(arena, error));
    return matrix_new(arena, 1, crossed->rows, true, &work->sum, error);
}

/* Subtracts, from the first `length` entries of `out`, row `row` of `sparse` times `dense`. */
static void subtract_product(const Absorption *work, NumbersOut out, size_t length,
                             const Matrix *sparse, size_t row, const Matrix *dense) {
    size_t count = 0;
    for (size_t k = 0; k < dense->rows; k++) {
        Dd factor = matrix_get(sparse, row, k);
        if (factor.high != 0)
            work->summands[count++] =
                (Summand){numbers_of(matrix_row(dense, k)), 0, dd_negate(factor)};
    }
    kernels()->algebra->combine(work->summands, count, length, out);
}

/* A dense column meets every level, which is too many terms to sum in doubles. */
static void reduce_products(const Absorption *work) {
    const Matrix *products = &work->problem->products;
    for (size_t i = 0; i < products->rows; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix_set(&work->sum, 0, j, matrix_get(products, i, j));
        subtract_product(work, matrix_row(&work->sum, 0), i + 1, &work->problem->crossed, i,
                         &work->slopes);
        for (size_t j = 0; j <= i; j++)
            matrix_set(products, i, j, matrix_get(&work->sum, 0, j));
    }
}

/* The absorbed columns lie together, but for any others among them, which get zeros here. */
static taut_status invert_absorbed(Arena *arena, const Absorption *work, const Matrix *whitener,
                                   const Matrix *inverse, taut_error *error) {
    const Partitioned *problem = work->problem;
    size_t first = problem->absorbed[0];
    size_t span = problem->absorbed[work->slopes.rows - 1] + 1 - first;
    Matrix root;
    TRY(matrix_new(arena, span, whitener->columns, whitener->low != NULL, &root, error));
    for (size_t a = 0; a < work->slopes.rows; a++) {
        size_t column = problem->absorbed[a];
        subtract_product(work, matrix_row(&root, column - first), root.columns, &work->slopes, a,
                         whitener);
        matrix_set(inverse, column, column, dd_divide(dd(1), problem->squares[a]));
    }
    Matrix among = matrix_part(inverse, first, first, span, span);
    matrix_add_cross_as(&among, &root, &root,
                        (CrossPlan){.flags = CROSS_LOWER, .threads = problem->threads});
    return TAUT_OK;
}

static void set_below_diagonal(const Matrix *matrix, size_t i, size_t j, Dd value) {
    matrix_set(matrix, i > j ? i : j, i > j ? j : i, value);
}

static taut_status invert(Arena *arena, const Absorption *work, const LeastSquares *reduced,
                          LeastSquares *solution, taut_error *error) {
    const Partitioned *problem = work->problem;
    const Matrix *inverse = &solution->inverse;
    bool precise = reduced->inverse.low != NULL;
    TRY(matrix_new(arena, solution->count, solution->count, precise, &solution->inverse, error));
    TRY(invert_absorbed(arena, work, &reduced->whitener, inverse, error));
    Matrix between = work->sum;
    between.low = precise ? between.low : NULL;
    for (size_t a = 0; a < work->slopes.rows; a++) {
        matrix_clear(&between);
        subtract_product(work, matrix_row(&between, 0), reduced->count, &work->slopes, a,
                         &reduced->inverse);
        for (size_t i = 0; i < reduced->count; i++)
            set_below_diagonal(inverse, problem->absorbed[a], problem->others[i],
                               matrix_get(&between, 0, i));
    }
    for (size_t i = 0; i < reduced->count; i++)
        for (size_t j = 0; j <= i; j++)
            matrix_set(inverse, problem->others[i], problem->others[j],
                       matrix_get(&reduced->inverse, i, j));
    matrix_mirror(inverse);
    return TAUT_OK;
}

taut_status absorb_solve(Arena *arena, const Partitioned *problem, const ColumnNoise *noise,
                         LeastSquares *solution, taut_error *error) {
    size_t absorbed = problem->crossed.columns;
    size_t others = problem->crossed.rows - 1;
    Absorption work = {.problem = problem};
    TRY(regress_on_absorbed(arena, &work, error));
    reduce_products(&work);

    ColumnNoise *reduced_noise = NEW(arena, ColumnNoise, others + 1);
    *solution = (LeastSquares){
        .count = absorbed + others,
        .aliased = NEW(arena, bool, absorbed + others),
        .coefficients = NEW(arena, Dd, absorbed + others),
    };
    TRY(arena_check(arena, error));
    for (size_t i = 0; i <= others; i++)
        reduced_noise[i] = noise[problem->others[i]];
    LeastSquares reduced;
    TRY(least_squares_solve_on(problem->threads, arena, &problem->products, reduced_noise, &reduced,
                               error));

    solution->rank = absorbed + reduced.rank;
    solution->residual_sum = reduced.residual_sum;
    for (size_t i = 0; i < others; i++) {
        solution->aliased[problem->others[i]] = reduced.aliased[i];
        solution->coefficients[problem->others[i]] = reduced.coefficients[i];
    }
    for (size_t a = 0; a < absorbed; a++) {
        Dd effect = matrix_get(&work.slopes, a, others);
        for (size_t i = 0; i < others; i++)
            effect = dd_add_product(effect, matrix_get(&work.slopes, a, i),
                                    dd_negate(reduced.coefficients[i]));
        solution->coefficients[problem->absorbed[a]] = effect;
    }
    return invert(arena, &work, &reduced, solution, error);
}
