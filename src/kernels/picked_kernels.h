/* Dot products of rows that are picked from a matrix, with a few vectors. */
#pragma once

#include "base/sizes.h"
#include "kernels/algebra.h"
#include "kernels/lanes.h"

/* A tile's sums, its vectors and one row fill AVX2's sixteen registers. */
enum { PICKED_ROWS = 4, PICKED_VECTORS = 3 };

typedef struct {
    const double *rows[PICKED_ROWS];
    const double *const *vectors;
    Lanes sums[PICKED_VECTORS][PICKED_ROWS];
} PickedTile;

KERNEL_INLINE void picked_step(PickedTile *tile, size_t vectors, size_t at, size_t count) {
    Lanes terms[PICKED_VECTORS];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        terms[v] = lanes_load_some(tile->vectors[v] + at, count);
    UNROLLED
    for (size_t i = 0; i < PICKED_ROWS; i++) {
        Lanes row = lanes_load_some(tile->rows[i] + at, count);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            tile->sums[v][i] = lanes_multiply_add(terms[v], row, tile->sums[v][i]);
    }
}

/* At the edge the last row is repeated, and stored again. */
KERNEL_INLINE void picked_tile(const PickedDots *dots, size_t row, size_t vector, size_t vectors) {
    PickedTile tile = {.vectors = dots->vectors + vector};
    UNROLLED
    for (size_t i = 0; i < PICKED_ROWS; i++)
        tile.rows[i] = dots->rows + dots->picks[size_min(row + i, dots->count - 1)] * dots->stride;
    size_t whole = dots->length / LANES * LANES;
    for (size_t at = 0; at < whole; at += LANES)
        picked_step(&tile, vectors, at, LANES);
    if (whole < dots->length)
        picked_step(&tile, vectors, whole, dots->length - whole);
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        double *out = dots->out + (vector + v) * dots->out_stride;
        UNROLLED
        for (size_t i = 0; i < PICKED_ROWS; i++)
            out[size_min(row + i, dots->count - 1)] = lanes_sum(tile.sums[v][i]);
    }
}

static void picked_dots_kernel(const PickedDots *dots) {
    for (size_t row = 0; row < dots->count; row += PICKED_ROWS) {
        size_t vector = 0;
        for (; vector + PICKED_VECTORS <= dots->vector_count; vector += PICKED_VECTORS)
            picked_tile(dots, row, vector, PICKED_VECTORS);
        for (; vector < dots->vector_count; vector++)
            picked_tile(dots, row, vector, 1);
    }
}

enum { SINGLE_LANES = 2 * LANES };

typedef float Singles __attribute__((vector_size(SINGLE_LANES * sizeof(float))));
typedef int16_t Shorts __attribute__((vector_size(SINGLE_LANES * sizeof(int16_t))));
typedef int32_t Integers __attribute__((vector_size(SINGLE_LANES * sizeof(int32_t))));

KERNEL_INLINE Singles rough_products(const int16_t *row, const float *vector) {
    Shorts entries;
    Singles terms;
    memcpy(&entries, row, sizeof entries);
    memcpy(&terms, vector, sizeof terms);
    return __builtin_convertvector(__builtin_convertvector(entries, Integers), Singles) * terms;
}

static void rough_dots_kernel(const RoughDots *dots) {
    for (size_t i = 0; i < dots->count; i++) {
        const int16_t *row = dots->rows + dots->picks[i] * dots->length;
        Singles sums = {0};
        for (size_t at = 0; at < dots->length; at += 2 * (size_t)SINGLE_LANES)
            sums += rough_products(row + at, dots->vector + at) +
                    rough_products(row + at + SINGLE_LANES, dots->vector + at + SINGLE_LANES);
        UNROLLED
        for (size_t width = LANES; width > 0; width /= 2) {
            UNROLLED
            for (size_t lane = 0; lane < width; lane++)
                sums[lane] += sums[lane + width];
        }
        dots->out[i] = sums[0];
    }
}
