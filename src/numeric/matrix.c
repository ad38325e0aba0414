#include "numeric/matrix.h"

#include "kernels/kernels.h"

/* Rows start on cache lines, and not all in the same cache sets. */
static size_t stride_for(size_t columns) {
    size_t stride = (columns + WIDEST_LANES - 1) / WIDEST_LANES * WIDEST_LANES;
    return stride > 0 && stride % 64 == 0 ? stride + WIDEST_LANES : stride;
}

taut_status matrix_new_raw(Arena *arena, size_t rows, size_t columns, bool precise, Matrix *matrix,
                           taut_error *error) {
    *matrix = (Matrix){.rows = rows, .columns = columns, .stride = stride_for(columns)};
    matrix->high = arena_raw(arena, rows, matrix->stride * sizeof(double));
    if (precise)
        matrix->low = arena_raw(arena, rows, matrix->stride * sizeof(double));
    return matrix->high && (matrix->low || !precise) ? TAUT_OK : FAIL_MEMORY(error);
}

taut_status matrix_new(Arena *arena, size_t rows, size_t columns, bool precise, Matrix *matrix,
                       taut_error *error) {
    TRY(matrix_new_raw(arena, rows, columns, precise, matrix, error));
    memset(matrix->high, 0, rows * matrix->stride * sizeof(double));
    if (precise)
        memset(matrix->low, 0, rows * matrix->stride * sizeof(double));
    return TAUT_OK;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

void matrix_add_cross(const Matrix *out, const Matrix *a, const Matrix *b, CrossFlags flags) {
    /* A panel of `a` stays in the second-level cache while every row of `b` meets it. */
    enum { LONGEST_RUN = 512, PANEL_NUMBERS = 24 << 10, PANEL_MULTIPLE = 12 };
    for (size_t first = 0; first < a->columns; first += LONGEST_RUN) {
        size_t length = smaller(LONGEST_RUN, a->columns - first);
        size_t panel = PANEL_NUMBERS / length / PANEL_MULTIPLE * PANEL_MULTIPLE;
        Matrix run = matrix_part(b, 0, first, b->rows, length);
        for (size_t row = 0; row < a->rows; row += panel) {
            Matrix left = matrix_part(a, row, first, smaller(panel, a->rows - row), length);
            Cross cross = {
                .a = {left.high, left.low},
                .b = {run.high, run.low},
                .a_rows = left.rows,
                .b_rows = flags & CROSS_LOWER ? smaller(b->rows, row + left.rows) : b->rows,
                .a_stride = a->stride,
                .b_stride = b->stride,
                .length = length,
                .out = matrix_row(out, row),
                .out_stride = out->stride,
                .sign = flags & CROSS_SUBTRACT ? -1 : 1,
                .diagonal = (ptrdiff_t)(flags & CROSS_LOWER ? row : b->rows),
            };
            kernels()->algebra->cross(&cross);
        }
    }
}

taut_status matrix_transpose(Arena *arena, const Matrix *matrix, Matrix *transposed,
                             taut_error *error) {
    TRY(matrix_new(arena, matrix->columns, matrix->rows, matrix->low != NULL, transposed, error));
    kernels()->algebra->transpose(matrix->high, matrix->stride, matrix->rows, matrix->columns,
                                  transposed->high, transposed->stride);
    if (matrix->low)
        kernels()->algebra->transpose(matrix->low, matrix->stride, matrix->rows, matrix->columns,
                                      transposed->low, transposed->stride);
    return TAUT_OK;
}

void matrix_clear(const Matrix *matrix) {
    for (size_t i = 0; i < matrix->rows; i++) {
        NumbersOut row = matrix_row(matrix, i);
        memset(row.high, 0, matrix->columns * sizeof(double));
        if (row.low)
            memset(row.low, 0, matrix->columns * sizeof(double));
    }
}

void matrix_add(const Matrix *total, const Matrix *part) {
    for (size_t i = 0; i < part->rows; i++) {
        Summand row = {numbers_of(matrix_row(part, i)), 0, dd(1)};
        kernels()->algebra->combine(&row, 1, part->columns, matrix_row(total, i));
    }
}

void matrix_mirror(const Matrix *matrix) {
    enum { BAND = 16 }; /* rows read together, so that each line written is filled */
    for (size_t first = 0; first < matrix->rows; first += BAND) {
        size_t end = smaller(first + BAND, matrix->rows);
        for (size_t j = 0; j < end; j++)
            for (size_t i = j < first ? first : j + 1; i < end; i++)
                matrix_set(matrix, j, i, matrix_get(matrix, i, j));
    }
}

void matrix_transfer(Wire *wire, Matrix *matrix) {
    WIRE(wire, matrix->rows);
    WIRE(wire, matrix->columns);
    WIRE(wire, matrix->stride);
    WIRE_ARRAY(wire, matrix->high, matrix->rows * matrix->stride);
    WIRE_ARRAY(wire, matrix->low, matrix->rows * matrix->stride);
}
