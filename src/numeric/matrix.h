/* Dense matrices in double or double-double, stored by rows. */
#pragma once

#include "base/dd.h"
#include "base/sizes.h"
#include "base/team.h"
#include "base/wire.h"
#include "kernels/algebra.h"

typedef struct {
    size_t rows, columns;
    size_t stride;
    double *high, *low; /* `low` is NULL in a matrix of doubles */
} Matrix;

/* Zeroed. */
taut_status matrix_new(Arena *arena, size_t rows, size_t columns, bool precise, Matrix *matrix,
                       taut_error *error);

/* The same, left uninitialised. */
taut_status matrix_new_raw(Arena *arena, size_t rows, size_t columns, bool precise, Matrix *matrix,
                           taut_error *error);

static inline Dd matrix_get(const Matrix *matrix, size_t row, size_t column) {
    return numbers_at((Numbers){matrix->high, matrix->low}, row * matrix->stride + column);
}

static inline void matrix_set(const Matrix *matrix, size_t row, size_t column, Dd value) {
    matrix->high[row * matrix->stride + column] = value.high;
    if (matrix->low)
        matrix->low[row * matrix->stride + column] = value.low;
}

/* A view of `rows` by `columns` entries, starting at (`row`, `column`). */
static inline Matrix matrix_part(const Matrix *matrix, size_t row, size_t column, size_t rows,
                                 size_t columns) {
    size_t first = row * matrix->stride + column;
    return (Matrix){rows, columns, matrix->stride, matrix->high + first,
                    matrix->low ? matrix->low + first : NULL};
}

static inline NumbersOut matrix_row(const Matrix *matrix, size_t row) {
    Matrix part = matrix_part(matrix, row, 0, 1, matrix->columns);
    return (NumbersOut){part.high, part.low};
}

taut_status matrix_transpose(Arena *arena, const Matrix *matrix, Matrix *transposed,
                             taut_error *error);

/* In these two, `out` may be the larger. It has low words only if `matrix` does. */
void matrix_copy(const Matrix *out, const Matrix *matrix);
void matrix_transpose_into(const Matrix *out, const Matrix *matrix);

void matrix_clear(const Matrix *matrix);

/* `total` may be the larger. */
void matrix_add(const Matrix *total, const Matrix *part);

/* Copies a square matrix's lower triangle to its upper. */
void matrix_mirror(const Matrix *matrix);

typedef enum {
    CROSS_SUBTRACT = 1,
    CROSS_LOWER = 2, /* entries above the diagonal are not needed, and may be left as anything */
    CROSS_UPPER = 4, /* the last rows of `a` are an upper triangle, whose zeros can be skipped */
} CrossFlags;

/* out += a * transpose(b). Products are exact, and summed in double-double, if `a` and `b` have low
 * words; `out` must then have them too. Otherwise a run of up to 512 is summed in double. */
void matrix_add_cross(const Matrix *out, const Matrix *a, const Matrix *b, CrossFlags flags);

/* How to go about it. The number of threads changes no bit of the answer. */
typedef struct {
    CrossFlags flags;
    Upcoming *upcoming; /* to fetch meanwhile, if there is no team; optional */
    Team *team;         /* optional */
} CrossPlan;

void matrix_add_cross_as(const Matrix *out, const Matrix *a, const Matrix *b, CrossPlan plan);

/* With exact products if either has low words. */
Dd numbers_dot(Numbers a, Numbers b, size_t length);

void matrix_transfer(Wire *wire, Matrix *matrix);
