/* With D the absorbed columns' diagonal products and B their products with the others, let
 * G = inverse(D) B' regress the others on them. The others, less that, have the products
 * A - B G, with whitener W. The whole inverse is then inverse(D) + T T', where T is -G W in the
 * absorbed rows and W in the others. */
#include "solve/absorb.h"

static taut_status regress_on_absorbed(Arena *arena, const Partitioned *problem, Matrix *slopes,
                                       taut_error *error) {
    const Matrix *crossed = &problem->crossed;
    TRY(matrix_new(arena, crossed->rows, crossed->columns, crossed->low != NULL, slopes, error));
    for (size_t a = 0; a < crossed->columns; a++) {
        Dd inverse = dd_divide(dd(1), problem->squares[a]);
        for (size_t i = 0; i < crossed->rows; i++)
            matrix_set(slopes, i, a, dd_multiply(matrix_get(crossed, i, a), inverse));
    }
    return TAUT_OK;
}

static taut_status invert(Arena *arena, const Partitioned *problem, const Matrix *slopes,
                          const Matrix *whitener, Matrix *inverse, taut_error *error) {
    size_t absorbed = slopes->columns;
    size_t others = whitener->rows;
    bool precise = whitener->low != NULL;
    Matrix by_absorbed;
    Matrix by_direction;
    Matrix root;
    Matrix regressors = matrix_part(slopes, 0, 0, others, absorbed);
    TRY(matrix_transpose(arena, &regressors, &by_absorbed, error));
    TRY(matrix_transpose(arena, whitener, &by_direction, error));
    TRY(matrix_new(arena, absorbed + others, others, precise, &root, error));
    TRY(matrix_new(arena, root.rows, root.rows, precise, inverse, error));
    for (size_t a = 0; a < absorbed; a++) {
        size_t column = problem->absorbed[a];
        Matrix from = matrix_part(&by_absorbed, a, 0, 1, others);
        Matrix to = matrix_part(&root, column, 0, 1, others);
        matrix_add_cross(&to, &from, &by_direction, CROSS_SUBTRACT);
        matrix_set(inverse, column, column, dd_divide(dd(1), problem->squares[a]));
    }
    for (size_t i = 0; i < others; i++)
        for (size_t k = 0; k < others; k++)
            matrix_set(&root, problem->others[i], k, matrix_get(whitener, i, k));
    matrix_add_cross(inverse, &root, &root, CROSS_LOWER);
    matrix_mirror(inverse);
    return TAUT_OK;
}

taut_status absorb_solve(Arena *arena, const Partitioned *problem, const ColumnNoise *noise,
                         LeastSquares *solution, taut_error *error) {
    size_t absorbed = problem->crossed.columns;
    size_t others = problem->crossed.rows - 1;
    Matrix slopes;
    TRY(regress_on_absorbed(arena, problem, &slopes, error));
    matrix_add_cross(&problem->products, &problem->crossed, &slopes, CROSS_SUBTRACT | CROSS_LOWER);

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
    TRY(least_squares_solve(arena, &problem->products, reduced_noise, &reduced, error));

    solution->rank = absorbed + reduced.rank;
    solution->residual_sum = reduced.residual_sum;
    for (size_t i = 0; i < others; i++) {
        solution->aliased[problem->others[i]] = reduced.aliased[i];
        solution->coefficients[problem->others[i]] = reduced.coefficients[i];
    }
    for (size_t a = 0; a < absorbed; a++) {
        Dd effect = matrix_get(&slopes, others, a);
        for (size_t i = 0; i < others; i++)
            effect = dd_add_product(effect, matrix_get(&slopes, i, a),
                                    dd_negate(reduced.coefficients[i]));
        solution->coefficients[problem->absorbed[a]] = effect;
    }
    return invert(arena, problem, &slopes, &reduced.whitener, &solution->inverse, error);
}
