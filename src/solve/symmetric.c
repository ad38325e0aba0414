#include "solve/symmetric.h"

taut_status solve_symmetric(Arena *arena, const Matrix *lower, const double *right_side,
                            LeastSquares *solution, taut_error *error) {
    size_t size = lower->rows;
    ColumnNoise *noise = NEW(arena, ColumnNoise, size + 1);
    Matrix products;
    TRY(matrix_new(arena, size + 1, size + 1, false, &products, error));
    TRY(arena_check(arena, error));
    for (size_t j = 0; j < size; j++) {
        const double *row = matrix_row(lower, j).high;
        memcpy(matrix_row(&products, j).high, row, (j + 1) * sizeof *row);
        matrix_set(&products, size, j, dd(right_side ? right_side[j] : 0));
        noise[j].sums = 0x1p-24 * sqrt(row[j]);
    }
    return least_squares_solve(arena, &products, noise, solution, error);
}
