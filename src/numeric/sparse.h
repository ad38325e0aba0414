/* Matrices of which only some entries are kept, by rows. */
#pragma once

#include "kernels/sparse.h"
#include "numeric/matrix.h"

typedef struct {
    SparseRow *rows;
    size_t count;
} Sparse;

static inline Sparse sparse_part(Sparse matrix, size_t first, size_t count) {
    return (Sparse){matrix.rows + first, count};
}

static inline Dd sparse_value(const SparseRow *row, size_t entry) {
    return numbers_at(numbers_of(row->values), entry);
}

/* An empty row with room for so many values and their low words. See arena_check. */
SparseRow sparse_row_new(Arena *arena, size_t room);

/* A copy with no room to spare. */
SparseRow sparse_row_copy(Arena *arena, const SparseRow *row);

static inline void sparse_row_append(SparseRow *row, size_t column, Dd value) {
    row->columns[row->count] = (int32_t)column;
    row->values.high[row->count] = value.high;
    row->values.low[row->count++] = value.low;
}

/* row . vector, and vector += factor * row. Both are in double-double. */
Dd sparse_row_dot(const SparseRow *row, Numbers vector);
void sparse_row_add_to(NumbersOut vector, Dd factor, const SparseRow *row);

/* The transpose of a matrix with so many columns. The columns of its rows come out ascending. */
taut_status sparse_transpose(Arena *arena, Sparse matrix, size_t columns, Sparse *transposed,
                             taut_error *error);

/* Writes the entries into `dense`, and leaves its others as they are. */
void sparse_spread(Sparse matrix, const Matrix *dense);

/* out += a * b, in double-double if `out` has low words. With CROSS_UPPER it is `b` that is upper
 * triangular, and the columns of each row of `a` must ascend. */
taut_status sparse_add_product(const Matrix *out, Sparse a, const Matrix *b, CrossPlan plan,
                               taut_error *error);

void sparse_transfer(Wire *wire, Sparse *matrix);
