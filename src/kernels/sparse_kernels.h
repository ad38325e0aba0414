/* The kernels of sparse.h. In a product, lanes hold consecutive columns of `b` and `out`. The other
 * two are scalar, and are here for the CPU's fused multiply-add. */
#pragma once

#include "base/sizes.h"
#include "kernels/dd_lanes.h"
#include "kernels/sparse.h"

/* Terms are summed a run at a time, from 0. In one long chain, the equal terms of a balanced design
 * would all round the same way. */
enum { SPARSE_RUN = 64, SPARSE_PRECISE_RUN = 16 };

enum { SPARSE_VECTORS = LANES == 2 ? 8 : SPARSE_PANEL / LANES };

/* Some columns of one row of `out`: `vectors` of them, each with `count` lanes in use. */
typedef struct {
    size_t row, column;
    size_t vectors, count;
} SparseTile;

KERNEL_INLINE bool sparse_has_entry(const SparseProduct *product, const SparseRow *row, size_t e) {
    return e < row->count && (size_t)row->columns[e] < product->b_rows;
}

KERNEL_INLINE void sparse_tile(const SparseProduct *product, SparseTile tile, bool precise) {
    const SparseRow row = product->a[tile.row];
    const Numbers b = {product->b.high, precise ? product->b.low : NULL};
    const NumbersOut out = {product->out.high, precise ? product->out.low : NULL};
    for (size_t e = 0; sparse_has_entry(product, &row, e);) {
        DdLanes sums[SPARSE_VECTORS] = {0};
        size_t end = e + (precise ? SPARSE_PRECISE_RUN : SPARSE_RUN);
        for (; e < end && sparse_has_entry(product, &row, e); e++) {
            size_t at = (size_t)row.columns[e] * product->b_stride + tile.column;
            DdLanes factor = dd_lanes_all((Dd){row.values.high[e], row.values.low[e]});
            UNROLLED
            for (size_t v = 0; v < tile.vectors; v++) {
                DdLanes entries = load_numbers(b, at + v * LANES, tile.count);
                if (precise)
                    sums[v] = dd_lanes_add(sums[v], dd_lanes_multiply(entries, factor));
                else
                    sums[v].high = lanes_multiply_add(entries.high, factor.high, sums[v].high);
            }
        }
        UNROLLED
        for (size_t v = 0; v < tile.vectors; v++)
            add_to_numbers(out, tile.row * product->out_stride + tile.column + v * LANES,
                           (DdLanes){sums[v].high * product->sign, sums[v].low * product->sign},
                           tile.count);
    }
}

/* A few columns of `b` stay in the cache while every row of `a` picks rows from them. Returns the
 * first column that is left over. */
KERNEL_INLINE size_t sparse_tiles(const SparseProduct *product, SparseTile tile, bool precise) {
    enum { ROWS_AHEAD = 4, LINE = 8 };
    size_t width = tile.vectors * tile.count;
    for (; width > 0 && tile.column + width <= product->b_columns; tile.column += width) {
        for (tile.row = 0; tile.row < product->a_rows; tile.row++) {
            size_t ahead = size_min(tile.row + ROWS_AHEAD, product->a_rows - 1);
            for (size_t line = 0; line < width; line += LINE)
                __builtin_prefetch(product->out.high + ahead * product->out_stride + tile.column +
                                   line);
            sparse_tile(product, tile, precise);
        }
    }
    return tile.column;
}

KERNEL_INLINE void sparse_multiply(const SparseProduct *product, bool precise) {
    size_t done =
        precise ? 0 : sparse_tiles(product, (SparseTile){0, 0, SPARSE_VECTORS, LANES}, false);
    done = sparse_tiles(product, (SparseTile){0, done, SPARSE_VECTORS / 2, LANES}, precise);
    done = sparse_tiles(product, (SparseTile){0, done, 2, LANES}, precise);
    done = sparse_tiles(product, (SparseTile){0, done, 1, LANES}, precise);
    sparse_tiles(product, (SparseTile){0, done, 1, product->b_columns - done}, precise);
}

static void sparse_product_kernel(const SparseProduct *shared) {
    const SparseProduct product = *shared; /* which stores to `out` cannot change */
    if (product.out.low)
        sparse_multiply(&product, true);
    else
        sparse_multiply(&product, false);
}

KERNEL_INLINE Dd sparse_add_term(Dd sum, Dd a, Dd b) {
    Dd product = dd_product(a.high, b.high);
    Dd high = dd_sum(sum.high, product.high);
    return (Dd){high.high,
                sum.low + (high.low + (product.low + (a.high * b.low + a.low * b.high)))};
}

static Dd sparse_dot_kernel(const SparseRow *row, Numbers vector) {
    Dd total = dd(0);
    for (size_t e = 0; e < row->count;) {
        for (size_t end = size_min(e + SPARSE_PRECISE_RUN, row->count); e < end; e++)
            total = sparse_add_term(total, (Dd){row->values.high[e], row->values.low[e]},
                                    numbers_at(vector, (size_t)row->columns[e]));
        total = dd_sum(total.high, total.low);
    }
    return total;
}

static void sparse_add_to_kernel(NumbersOut vector, Dd factor, const SparseRow *row) {
    for (size_t e = 0; factor.high != 0 && e < row->count; e++) {
        int32_t at = row->columns[e];
        Dd sum = sparse_add_term((Dd){vector.high[at], vector.low[at]}, factor,
                                 (Dd){row->values.high[e], row->values.low[e]});
        sum = dd_sum(sum.high, sum.low);
        vector.high[at] = sum.high;
        vector.low[at] = sum.low;
    }
}

static const SparseKernels sparse_kernels = {
    .product = sparse_product_kernel,
    .dot = sparse_dot_kernel,
    .add_to = sparse_add_to_kernel,
};
