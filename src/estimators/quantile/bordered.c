/* With G = inverse(D) C and T = [I; -G], the matrix is diag(S, D) in the coordinates that T's
 * columns and the levels span. So its inverse is T inverse(S) T' + diag(0, inverse(D)). */
#include "estimators/quantile/bordered.h"

#include "estimators/squares/least_squares.h"

typedef struct {
    size_t shared, levels;
    double *reciprocals;  /* of D; 0 where that is */
    Matrix slopes;        /* G' */
    LeastSquares reduced; /* of S */
    bool singular;
} Elimination;

static const double *level_row(const Bordered *sums, size_t level) {
    return matrix_row(sums, sums->columns - 1 + level).high;
}

/* C', and below it the levels' part of the right side, if there is one. */
static taut_status transpose_border(Arena *arena, const Bordered *sums, const double *right_side,
                                    Matrix *border, taut_error *error) {
    size_t shared = sums->columns - 1;
    size_t levels = sums->rows - shared;
    Matrix rows = matrix_part(sums, shared, 0, levels, shared + 1);
    TRY(matrix_transpose(arena, &rows, border, error));
    for (size_t g = 0; g < levels; g++)
        matrix_row(border, shared).high[g] = right_side ? right_side[shared + g] : 0;
    return TAUT_OK;
}

static taut_status eliminate(Arena *arena, const Bordered *sums, const double *right_side,
                             Elimination *work, taut_error *error) {
    size_t shared = sums->columns - 1;
    size_t levels = sums->rows - shared;
    *work = (Elimination){shared, levels, .reciprocals = NEW_RAW(arena, double, levels)};
    ColumnNoise *noise = NEW(arena, ColumnNoise, shared + 1);
    Matrix border;
    Matrix products;
    TRY(transpose_border(arena, sums, right_side, &border, error));
    TRY(matrix_new_raw(arena, shared, levels, false, &work->slopes, error));
    TRY(matrix_new(arena, shared + 1, shared + 1, false, &products, error));
    TRY(arena_check(arena, error));
    for (size_t g = 0; g < levels; g++) {
        double square = level_row(sums, g)[shared];
        work->reciprocals[g] = square > 0 ? 1 / square : 0;
        work->singular |= !(square > 0);
    }
    for (size_t j = 0; j < shared; j++) {
        const double *row = matrix_row(sums, j).high;
        memcpy(matrix_row(&products, j).high, row, (j + 1) * sizeof *row);
        matrix_set(&products, shared, j, dd(right_side ? right_side[j] : 0));
        noise[j].sums = 0x1p-24 * sqrt(row[j]);
        for (size_t g = 0; g < levels; g++)
            matrix_row(&work->slopes, j).high[g] =
                matrix_row(&border, j).high[g] * work->reciprocals[g];
    }
    Matrix reduced = matrix_part(&products, 0, 0, shared + 1, shared);
    if (levels)
        matrix_add_cross(&reduced, &border, &work->slopes, CROSS_SUBTRACT | CROSS_LOWER);
    TRY(least_squares_solve(arena, &(NormalEquations){.products = products, .noise = noise},
                            &work->reduced, error));
    work->singular |= work->reduced.rank < shared;
    return TAUT_OK;
}

taut_status bordered_solve(Arena *arena, const Bordered *sums, const double *right_side,
                           double *solution, bool *singular, taut_error *error) {
    Elimination work;
    TRY(eliminate(arena, sums, right_side, &work, error));
    double *effects = solution + work.shared;
    for (size_t g = 0; g < work.levels; g++)
        effects[g] = right_side[work.shared + g] * work.reciprocals[g];
    for (size_t j = 0; j < work.shared; j++) {
        solution[j] = work.reduced.coefficients[j].high;
        for (size_t g = 0; g < work.levels; g++)
            effects[g] -= matrix_row(&work.slopes, j).high[g] * solution[j];
    }
    *singular = work.singular;
    return TAUT_OK;
}

/* T', which has a row for each shared coordinate. */
static taut_status shared_directions(Arena *arena, const Elimination *work, Matrix *directions,
                                     taut_error *error) {
    TRY(matrix_new(arena, work->shared, work->shared + work->levels, false, directions, error));
    for (size_t j = 0; j < work->shared; j++) {
        double *row = matrix_row(directions, j).high;
        row[j] = 1;
        for (size_t g = 0; g < work->levels; g++)
            row[work->shared + g] = -matrix_row(&work->slopes, j).high[g];
    }
    return TAUT_OK;
}

/* sums * T */
static taut_status multiply(Arena *arena, const Bordered *sums, const Elimination *work,
                            Matrix *product, taut_error *error) {
    size_t shared = work->shared;
    Matrix border;
    TRY(transpose_border(arena, sums, NULL, &border, error));
    TRY(matrix_new(arena, sums->rows, shared, false, product, error));
    Matrix own = matrix_part(sums, 0, 0, sums->rows, shared);
    matrix_add(product, &own);
    Matrix top = matrix_part(product, 0, 0, shared, shared);
    matrix_mirror(&top);
    border.rows = shared;
    matrix_add_cross(&top, &border, &work->slopes, CROSS_SUBTRACT);
    for (size_t g = 0; g < work->levels; g++)
        for (size_t j = 0; j < shared; j++)
            matrix_row(product, shared + g).high[j] -=
                level_row(sums, g)[shared] * matrix_row(&work->slopes, j).high[g];
    return TAUT_OK;
}

/* a * b' */
static taut_status cross(Arena *arena, const Matrix *a, const Matrix *b, Matrix *product,
                         taut_error *error) {
    TRY(matrix_new(arena, a->rows, b->rows, false, product, error));
    matrix_add_cross(product, a, b, 0);
    return TAUT_OK;
}

/* With M the meat, U = T inverse(S) and E = diag(0, inverse(D)), the sandwich is
 * U (T'MT) U' + U (EMT)' + (EMT) U' + EME. */
taut_status bordered_sandwich(Arena *arena, const Bordered *bread, const Bordered *meat,
                              Factored *sandwich, bool *singular, taut_error *error) {
    Elimination work;
    TRY(eliminate(arena, bread, NULL, &work, error));
    *singular = work.singular;
    if (work.singular)
        return TAUT_OK;
    Matrix t_rows;
    Matrix t;
    Matrix mt;
    Matrix mt_rows;
    Matrix tmt;
    TRY(shared_directions(arena, &work, &t_rows, error));
    TRY(matrix_transpose(arena, &t_rows, &t, error));
    TRY(multiply(arena, meat, &work, &mt, error));
    TRY(matrix_transpose(arena, &mt, &mt_rows, error));
    TRY(cross(arena, &t_rows, &mt_rows, &tmt, error));
    TRY(cross(arena, &t, &work.reduced.inverse.kept, &sandwich->left, error));
    TRY(cross(arena, &sandwich->left, &tmt, &sandwich->right, error));
    sandwich->diagonal = NEW(arena, double, bread->rows);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < bread->rows; i++) {
        double reciprocal = i < work.shared ? 0 : work.reciprocals[i - work.shared];
        double *right = matrix_row(&sandwich->right, i).high;
        for (size_t j = 0; j < work.shared; j++)
            right[j] = right[j] / 2 + reciprocal * matrix_row(&mt, i).high[j];
        sandwich->diagonal[i] = reciprocal * matrix_row(meat, i).high[work.shared] * reciprocal;
    }
    return TAUT_OK;
}
