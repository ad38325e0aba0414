/* With G = inverse(D) C and T = [I; -G], the matrix is diag(S, D) in the coordinates that T's
 * columns and the levels span. So its inverse is T inverse(S) T' + diag(0, inverse(D)). */
#include "estimators/quantile/bordered.h"

static const double *level_row(const Bordered *sums, size_t level) {
    return matrix_row(sums, sums->columns - 1 + level).high;
}

/* C' */
static taut_status transpose_border(Arena *arena, const Bordered *sums, Matrix *border,
                                    taut_error *error) {
    size_t shared = sums->columns - 1;
    Matrix rows = matrix_part(sums, shared, 0, sums->rows - shared, shared);
    return matrix_transpose(arena, &rows, border, error);
}

taut_status bordered_eliminate(Arena *arena, const Bordered *sums, Team *team, Elimination *work,
                               taut_error *error) {
    size_t shared = sums->columns - 1;
    size_t levels = sums->rows - shared;
    *work = (Elimination){shared, levels, .reciprocals = NEW_RAW(arena, double, levels),
                          .scratch = NEW_RAW(arena, double, shared), .team = team};
    ColumnNoise *noise = NEW(arena, ColumnNoise, shared + 1);
    Matrix border;
    Matrix products; /* with a target of zeros */
    TRY(transpose_border(arena, sums, &border, error));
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
        noise[j].sums = 0x1p-24 * sqrt(row[j]);
        for (size_t g = 0; g < levels; g++)
            matrix_row(&work->slopes, j).high[g] =
                matrix_row(&border, j).high[g] * work->reciprocals[g];
    }
    Matrix reduced = matrix_part(&products, 0, 0, shared, shared);
    if (levels)
        matrix_add_cross_as(&reduced, &border, &work->slopes,
                            (CrossPlan){.flags = CROSS_SUBTRACT | CROSS_LOWER, .team = team});
    NormalEquations equations = {.products = products, .noise = noise, .team = team};
    TRY(least_squares_solve(arena, &equations, &work->reduced, error));
    work->singular |= work->reduced.rank < shared;
    return TAUT_OK;
}

/* inverse(S) is the whitener times its transpose. */
void bordered_solve(const Elimination *work, const double *right_side, double *solution) {
    size_t shared = work->shared;
    double *whitened = work->scratch;
    double *effects = solution + shared;
    memset(whitened, 0, shared * sizeof *whitened);
    for (size_t j = 0; j < shared; j++) {
        const double *row = matrix_row(&work->reduced.whitener, j).high;
        double reduced = right_side[j] - doubles_dot(matrix_row(&work->slopes, j).high,
                                                     right_side + shared, work->levels);
        for (size_t k = j; k < shared; k++)
            whitened[k] += reduced * row[k];
    }
    for (size_t g = 0; g < work->levels; g++)
        effects[g] = right_side[shared + g] * work->reciprocals[g];
    for (size_t j = 0; j < shared; j++) {
        const double *slopes = matrix_row(&work->slopes, j).high;
        double value =
            doubles_dot(matrix_row(&work->reduced.whitener, j).high + j, whitened + j, shared - j);
        for (size_t g = 0; g < work->levels; g++)
            effects[g] -= slopes[g] * value;
        solution[j] = value;
    }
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
    TRY(transpose_border(arena, sums, &border, error));
    TRY(matrix_new(arena, sums->rows, shared, false, product, error));
    Matrix own = matrix_part(sums, 0, 0, sums->rows, shared);
    matrix_add(product, &own);
    Matrix top = matrix_part(product, 0, 0, shared, shared);
    matrix_mirror(&top);
    matrix_add_cross_as(&top, &border, &work->slopes,
                        (CrossPlan){.flags = CROSS_SUBTRACT, .team = work->team});
    for (size_t g = 0; g < work->levels; g++)
        for (size_t j = 0; j < shared; j++)
            matrix_row(product, shared + g).high[j] -=
                level_row(sums, g)[shared] * matrix_row(&work->slopes, j).high[g];
    return TAUT_OK;
}

/* a * b' */
static taut_status cross(Arena *arena, const Matrix *a, const Matrix *b, Team *team,
                         Matrix *product, taut_error *error) {
    TRY(matrix_new(arena, a->rows, b->rows, false, product, error));
    matrix_add_cross_as(product, a, b, (CrossPlan){.team = team});
    return team_check(team, error);
}

/* With M the meat, U = T inverse(S) and E = diag(0, inverse(D)), the sandwich is
 * U (T'MT) U' + U (EMT)' + (EMT) U' + EME. */
taut_status bordered_sandwich(Arena *arena, const Elimination *bread, const Bordered *meat,
                              Factored *sandwich, taut_error *error) {
    const Elimination work = *bread;
    Matrix t_rows;
    Matrix t;
    Matrix mt;
    Matrix mt_rows;
    Matrix tmt;
    TRY(shared_directions(arena, &work, &t_rows, error));
    TRY(matrix_transpose(arena, &t_rows, &t, error));
    TRY(multiply(arena, meat, &work, &mt, error));
    TRY(matrix_transpose(arena, &mt, &mt_rows, error));
    TRY(cross(arena, &t_rows, &mt_rows, work.team, &tmt, error));
    TRY(cross(arena, &t, &work.reduced.inverse.kept, work.team, &sandwich->left, error));
    TRY(cross(arena, &sandwich->left, &tmt, work.team, &sandwich->right, error));
    sandwich->diagonal = NEW(arena, double, meat->rows);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < meat->rows; i++) {
        double reciprocal = i < work.shared ? 0 : work.reciprocals[i - work.shared];
        double *right = matrix_row(&sandwich->right, i).high;
        for (size_t j = 0; j < work.shared; j++)
            right[j] = right[j] / 2 + reciprocal * matrix_row(&mt, i).high[j];
        sandwich->diagonal[i] = reciprocal * matrix_row(meat, i).high[work.shared] * reciprocal;
    }
    return TAUT_OK;
}
