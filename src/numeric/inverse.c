#include "numeric/inverse.h"

/* An entry of -G V. */
static Dd between(const Inverse *inverse, size_t eliminated, size_t kept) {
    const SparseRow *slopes = &inverse->slopes.rows[eliminated];
    Numbers line = numbers_of(matrix_row(&inverse->kept, kept));
    if (line.low)
        return dd_negate(sparse_row_dot(slopes, line));
    double total = 0;
    for (size_t e = 0; e < slopes->count; e++)
        total -= slopes->values.high[e] * line.high[slopes->columns[e]];
    return dd(total);
}

Dd inverse_eliminated_entry(const Inverse *inverse, size_t later, size_t earlier) {
    size_t kept = inverse->kept.columns;
    size_t eliminated = later - kept;
    if (earlier < kept)
        return between(inverse, eliminated, earlier);
    size_t first_of_cell = kept + inverse->cells[eliminated].first;
    return earlier < first_of_cell
               ? dd(0)
               : matrix_get(&inverse->within, eliminated, earlier - first_of_cell);
}

taut_status inverse_expand(Arena *arena, Inverse *inverse, Team *team, taut_error *error) {
    const Matrix among_kept = inverse->kept;
    if (among_kept.rows == inverse->count)
        return TAUT_OK;
    size_t kept = among_kept.columns;
    TRY(matrix_new(arena, inverse->count, kept, among_kept.low != NULL, &inverse->kept, error));
    matrix_copy(&inverse->kept, &among_kept);
    Matrix below = matrix_part(&inverse->kept, kept, 0, inverse->slopes.count, kept);
    return sparse_add_product(&below, inverse->slopes, &among_kept,
                              (CrossPlan){.flags = CROSS_SUBTRACT, .team = team}, error);
}

/* Writes a row by place, and takes from its kept part what its eliminated part accounts for. */
static void reduce_row(const Inverse *inverse, const SparseRow *row, const Matrix *out) {
    size_t kept = inverse->kept.columns;
    for (size_t e = 0; e < row->count; e++)
        matrix_set(out, 0, inverse_place(inverse, (size_t)row->columns[e]), sparse_value(row, e));
    for (size_t a = 0; a < inverse->slopes.count; a++)
        sparse_row_add_to(matrix_row(out, 0), dd_negate(matrix_get(out, 0, kept + a)),
                          &inverse->slopes.rows[a]);
}

/* Between reduced rows, C is V for the kept columns and inverse(D) for the eliminated. */
static double reduced_product(const Inverse *inverse, const Matrix *a, const Matrix *b) {
    size_t kept = inverse->kept.columns;
    Dd total = dd(0);
    for (size_t place = 0; place < inverse->count; place++) {
        bool eliminated = place >= kept;
        CellSpan cell = eliminated ? inverse->cells[place - kept] : (CellSpan){0};
        NumbersOut line = eliminated ? matrix_row(&inverse->own, place - kept)
                                     : matrix_row(&inverse->kept, place);
        Matrix met = matrix_part(b, 0, eliminated ? kept + cell.first : 0, 1,
                                 eliminated ? cell.count : kept);
        total = dd_add_product(
            total, matrix_get(a, 0, place),
            numbers_dot(numbers_of(line), numbers_of(matrix_row(&met, 0)), met.columns));
    }
    return total.high;
}

taut_status inverse_products(Arena *arena, const Inverse *inverse, const SparseRow pair[2],
                             double products[2][2], taut_error *error) {
    Matrix reduced[2];
    for (size_t i = 0; i < 2; i++) {
        TRY(matrix_new(arena, 1, inverse->count, true, &reduced[i], error));
        reduce_row(inverse, &pair[i], &reduced[i]);
        for (size_t j = 0; j <= i; j++)
            products[i][j] = products[j][i] = reduced_product(inverse, &reduced[i], &reduced[j]);
    }
    return TAUT_OK;
}

void inverse_transfer(Wire *wire, Inverse *inverse) {
    WIRE(wire, inverse->count);
    matrix_transfer(wire, &inverse->kept);
    WIRE_ARRAY(wire, inverse->places, inverse->count);
    WIRE_ARRAY(wire, inverse->columns, inverse->count);
    sparse_transfer(wire, &inverse->slopes);
    WIRE_ARRAY(wire, inverse->cells, inverse->slopes.count);
    matrix_transfer(wire, &inverse->own);
    matrix_transfer(wire, &inverse->within);
}
