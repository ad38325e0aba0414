/* Kernels on the rows of sparse matrices. */
#pragma once

#include "base/dd.h"

typedef struct {
    size_t count;
    int32_t *columns;  /* of each value, in any order unless a function asks for one */
    NumbersOut values; /* always with low words */
} SparseRow;

/* The columns of `b` that a product takes best. */
enum { SPARSE_PANEL = 32 };

/* out += sign * a * b, where only `a` is sparse. It is in double-double if `out` has low words. */
typedef struct {
    const SparseRow *a;
    size_t a_rows;
    Numbers b;
    size_t b_rows; /* a row of `a` ends at its first column beyond these */
    size_t b_columns, b_stride;
    NumbersOut out;
    size_t out_stride;
    double sign;
} SparseProduct;

typedef struct {
    void (*product)(const SparseProduct *product);

    /* row . vector, and vector += factor * row. Both are in double-double. */
    Dd (*dot)(const SparseRow *row, Numbers vector);
    void (*add_to)(NumbersOut vector, Dd factor, const SparseRow *row);
} SparseKernels;
