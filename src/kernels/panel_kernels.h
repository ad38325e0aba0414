/* The kernels of quantile.h that multiply a panel by a vector. Lanes hold consecutive rows.
 *
 * A few columns are read at a time, which keeps the streams from memory few enough to be
 * prefetched. A row's arithmetic does not depend on where in a panel the row lies. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/quantile.h"

enum { PROJECTED_COLUMNS = 4, TILE_COLUMNS = 16, TILE_VECTORS = 4 };

typedef enum { WITH_SUMS, WITH_SIZES, WITH_SQUARES } Outputs; /* each with those before it */

/* A few vectors of rows stay in registers while they meet columns `first` to `end`. `count` is the
 * number of rows in each vector. */
KERNEL_INLINE void measure_tile(Panel panel, const Measuring *m, Outputs outputs, size_t first,
                                size_t end, size_t at, size_t vectors, size_t count) {
    Lanes sums[TILE_VECTORS] = {0};
    Lanes sizes[TILE_VECTORS] = {0};
    Lanes squares[TILE_VECTORS] = {0};
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        size_t row = at + v * LANES;
        if (first)
            sums[v] = lanes_load_some(m->sums + row, count);
        if (first && outputs >= WITH_SIZES)
            sizes[v] = lanes_load_some(m->sizes + row, count);
        if (outputs == WITH_SQUARES)
            squares[v] = first ? lanes_load_some(m->squares + row, count) : lanes_all(m->least);
    }
    for (size_t j = first; j < end; j++) {
        Lanes factor = lanes_all(m->factors[j]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            Lanes value = lanes_load_some(panel.columns[j] + at + v * LANES, count);
            sums[v] = lanes_multiply_add(value, factor, sums[v]);
            sizes[v] = lanes_multiply_add(lanes_abs(value), lanes_abs(factor), sizes[v]);
            if (outputs == WITH_SQUARES) {
                value -= m->centres[j];
                squares[v] = lanes_multiply_add(value * value, lanes_all(m->scales[j]), squares[v]);
            }
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        lanes_store_some(m->sums + at + v * LANES, sums[v], count);
        if (outputs >= WITH_SIZES)
            lanes_store_some(m->sizes + at + v * LANES, sizes[v], count);
        if (outputs == WITH_SQUARES)
            lanes_store_some(m->squares + at + v * LANES, squares[v], count);
    }
}

KERNEL_INLINE void measure_panel(Panel panel, Measuring measuring, Outputs outputs) {
    size_t vectors = outputs == WITH_SQUARES ? TILE_VECTORS / 2 : TILE_VECTORS;
    size_t first = 0;
    do {
        size_t end = panel.width - first > TILE_COLUMNS ? first + TILE_COLUMNS : panel.width;
        size_t at = 0;
        for (; at + vectors * LANES <= panel.length; at += vectors * LANES)
            measure_tile(panel, &measuring, outputs, first, end, at, vectors, LANES);
        for (; at < panel.length; at += LANES)
            measure_tile(panel, &measuring, outputs, first, end, at, 1, panel.length - at);
        first = end;
    } while (first < panel.width);
}

static void apply_kernel(Panel panel, const double *factors, double *sums, double *sizes) {
    Measuring measuring = {.factors = factors, .sums = sums, .sizes = sizes};
    if (sizes)
        measure_panel(panel, measuring, WITH_SIZES);
    else
        measure_panel(panel, measuring, WITH_SUMS);
}

KERNEL_INLINE void slotted_step(const double *values, const int32_t *slots, const double *factors,
                                double *sums, double *sizes, size_t at, size_t count) {
    Lanes terms = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++)
        terms[i] = i < count ? factors[slots[at + i]] : 0;
    terms *= lanes_load_some(values + at, count);
    lanes_store_some(sums + at, lanes_load_some(sums + at, count) + terms, count);
    if (sizes)
        lanes_store_some(sizes + at, lanes_load_some(sizes + at, count) + lanes_abs(terms), count);
}

static void apply_slotted_kernel(Panel column, const int32_t *slots, const double *factors,
                                 double *sums, double *sizes) {
    const double *values = *column.columns;
    size_t at = 0;
    for (; at + LANES <= column.length; at += LANES)
        slotted_step(values, slots, factors, sums, sizes, at, LANES);
    slotted_step(values, slots, factors, sums, sizes, at, column.length - at);
}

static void measure_kernel(Panel panel, const Measuring *measuring) {
    measure_panel(panel, *measuring, WITH_SQUARES);
}

KERNEL_INLINE void project_step(Panel panel, const double *pulls, bool magnitudes, size_t at,
                                size_t count, Lanes *totals) {
    Lanes pull = lanes_load_some(pulls + at, count);
#pragma GCC unroll 4
    for (size_t j = 0; j < panel.width; j++) {
        Lanes value = lanes_load_some(panel.columns[j] + at, count);
        totals[j] = lanes_multiply_add(magnitudes ? lanes_abs(value) : value, pull, totals[j]);
    }
}

KERNEL_INLINE void project_columns(Panel panel, const double *pulls, bool magnitudes,
                                   double *sums) {
    Lanes even[PROJECTED_COLUMNS] = {0};
    Lanes odd[PROJECTED_COLUMNS] = {0};
    size_t at = 0;
    for (; at + 2 * (size_t)LANES <= panel.length; at += 2 * (size_t)LANES) {
        project_step(panel, pulls, magnitudes, at, LANES, even);
        project_step(panel, pulls, magnitudes, at + LANES, LANES, odd);
    }
    for (; at < panel.length; at += LANES)
        project_step(panel, pulls, magnitudes, at, panel.length - at, even);
#pragma GCC unroll 4
    for (size_t j = 0; j < panel.width; j++)
        sums[j] += lanes_sum(even[j] + odd[j]);
}

KERNEL_INLINE void project_panel(Panel panel, const double *pulls, bool magnitudes, double *sums) {
    size_t j = 0;
    for (; j + PROJECTED_COLUMNS <= panel.width; j += PROJECTED_COLUMNS)
        project_columns((Panel){panel.columns + j, PROJECTED_COLUMNS, panel.length}, pulls,
                        magnitudes, sums + j);
    for (; j + 2 <= panel.width; j += 2)
        project_columns((Panel){panel.columns + j, 2, panel.length}, pulls, magnitudes, sums + j);
    if (j < panel.width)
        project_columns((Panel){panel.columns + j, 1, panel.length}, pulls, magnitudes, sums + j);
}

static void project_kernel(Panel panel, const double *pulls, bool magnitudes, double *sums) {
    if (magnitudes)
        project_panel(panel, pulls, true, sums);
    else
        project_panel(panel, pulls, false, sums);
}
