/* Products of matrices, as tiles of dot products.
 *
 * A vector holds consecutive terms of one dot product, so the operands are used as they lie, with
 * no packing. A tile is LANES rows of `b` wide: its sums then fold into one vector for each row of
 * `a`, to be added to `out`. At an edge the last row is repeated and not stored. */
#pragma once

#include "base/sizes.h"
#include "kernels/algebra.h"
#include "kernels/dd_lanes.h"

/* Three rows' sums, the three rows and one row of `b` fill AVX2's sixteen registers. */
enum { TILE_ROWS = LANES == 2 ? 4 : 3 };

typedef struct {
    const double *a[TILE_ROWS], *b[LANES];
    Lanes sums[TILE_ROWS][LANES];
} Tile;

KERNEL_INLINE void tile_step(Tile *tile, size_t at) {
    Lanes a[TILE_ROWS];
#pragma GCC unroll 8
    for (size_t i = 0; i < TILE_ROWS; i++)
        a[i] = lanes_load(tile->a[i] + at);
#pragma GCC unroll 8
    for (size_t j = 0; j < LANES; j++) {
        Lanes b = lanes_load(tile->b[j] + at);
#pragma GCC unroll 8
        for (size_t i = 0; i < TILE_ROWS; i++)
            tile->sums[i][j] = lanes_multiply_add(a[i], b, tile->sums[i][j]);
    }
}

/* Rows of `a` against the LANES rows of `b` from `column` on. Their totals wait here and go to
 * `out` together, so that nothing stands between one tile's loop and the next. */
enum { STRIP_ROWS = 96 };

typedef struct {
    size_t row, rows, column;
    size_t pace; /* the bytes of Cross.upcoming to fetch for each term of each tile */
    Lanes totals[STRIP_ROWS];
} Strip;

enum { FASTEST_PACE = 2 * LANES, TO_SECOND_LEVEL = 2 };

/* A Gram matrix of w columns has w * w / 2 entries, and the tiles that cover them should between
 * them fetch w numbers for each term. Any faster than FASTEST_PACE, about five bytes a cycle, and
 * they would wait for memory themselves. */
static size_t fetching_pace(const Upcoming *upcoming) {
    size_t bytes = 2 * TILE_ROWS * LANES * sizeof(double) * sizeof(double);
    return upcoming ? size_min(bytes / (upcoming->row_bytes + 1) + 1, FASTEST_PACE) : 0;
}

KERNEL_INLINE void point_tile(Tile *tile, const Cross *cross, size_t row, size_t column) {
#pragma GCC unroll 8
    for (size_t i = 0; i < TILE_ROWS; i++)
        tile->a[i] = cross->a.high + size_min(row + i, cross->a_rows - 1) * cross->a_stride;
#pragma GCC unroll 8
    for (size_t j = 0; j < LANES; j++)
        tile->b[j] = cross->b.high + size_min(column + j, cross->b_rows - 1) * cross->b_stride;
}

/* In a wide matrix, each row of a tile's sums is in a cache line of its own, far from the last. */
KERNEL_INLINE void fetch_outputs(const Cross *cross, size_t row, size_t column) {
#pragma GCC unroll 8
    for (size_t i = 0; i < TILE_ROWS; i++)
        __builtin_prefetch(cross->out.high + column +
                           size_min(row + i, cross->a_rows - 1) * cross->out_stride);
}

/* The terms that fill whole vectors. Not inlined, so that the loop has every register. */
static __attribute__((noinline)) void strip_multiply(const Cross *restrict cross,
                                                     Strip *restrict strip) {
    size_t length = cross->length / LANES * LANES;
    for (size_t done = 0; done < strip->rows; done += TILE_ROWS) {
        Tile tile = {0};
        point_tile(&tile, cross, strip->row + done, strip->column);
        fetch_outputs(cross, strip->row + done, strip->column);
        /* With nothing to fetch, asking for a line that is at hand costs less than a branch. */
        const char *ahead = upcoming_take(cross->upcoming, strip->pace * length);
        size_t step = ahead ? strip->pace * LANES : 0;
        ahead = ahead ? ahead : (const char *)strip;
#pragma GCC unroll 4
        for (size_t at = 0; at < length; at += LANES, ahead += step) {
            tile_step(&tile, at);
            for (size_t line = 0; line < FASTEST_PACE * LANES; line += CACHE_LINE)
                __builtin_prefetch(ahead + line, 0, TO_SECOND_LEVEL);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < TILE_ROWS; i++)
            strip->totals[done + i] = lanes_sum_each(tile.sums[i]);
    }
}

/* The terms left over are too few for a vector, so here lanes hold the rows of `b`. */
static void strip_add_tail(const Cross *cross, Strip *strip) {
    for (size_t at = cross->length / LANES * LANES; at < cross->length; at++) {
        Lanes b = {0};
        for (size_t j = 0; j < LANES; j++)
            b[j] = cross->b
                       .high[size_min(strip->column + j, cross->b_rows - 1) * cross->b_stride + at];
        for (size_t i = 0; i < strip->rows; i++) {
            Lanes a = lanes_all(cross->a.high[(strip->row + i) * cross->a_stride + at]);
            strip->totals[i] = lanes_multiply_add(a, b, strip->totals[i]);
        }
    }
}

static void strip_store(const Cross *restrict cross, const Strip *restrict strip) {
    for (size_t i = 0; i < strip->rows; i++)
        add_to_numbers(cross->out, (strip->row + i) * cross->out_stride + strip->column,
                       (DdLanes){strip->totals[i] * cross->sign, {0}},
                       cross->b_rows - strip->column);
}

KERNEL_INLINE void precise_step(const Cross *cross, size_t a_at, const size_t b_at[LANES],
                                size_t at, size_t count, DdLanes sums[LANES]) {
    DdLanes a = {lanes_load_some(cross->a.high + a_at + at, count),
                 lanes_load_some(cross->a.low + a_at + at, count)};
#pragma GCC unroll 8
    for (size_t j = 0; j < LANES; j++) {
        DdLanes b = {lanes_load_some(cross->b.high + b_at[j] + at, count),
                     lanes_load_some(cross->b.low + b_at[j] + at, count)};
        sums[j] = dd_lanes_add(sums[j], dd_lanes_multiply(a, b));
    }
}

KERNEL_INLINE DdLanes dd_sum_each(const DdLanes sums[LANES]) {
    Lanes high[LANES];
    Lanes low[LANES];
#pragma GCC unroll 8
    for (size_t j = 0; j < LANES; j++) {
        high[j] = sums[j].high;
        low[j] = sums[j].low;
    }
    lanes_transpose(high);
    DdLanes total = {high[0], lanes_sum_each(low)};
#pragma GCC unroll 8
    for (size_t j = 1; j < LANES; j++)
        total = dd_lanes_add(total, (DdLanes){high[j], {0}});
    return total;
}

/* One row of `a` against LANES rows of `b`, with exact products. */
static void precise_tile(const Cross *cross, size_t row, size_t column) {
    /* Low words are summed in plain doubles, so they are folded back before they grow. */
    enum { RUN = 16 * LANES };
    size_t a_at = row * cross->a_stride;
    size_t b_at[LANES];
    for (size_t j = 0; j < LANES; j++)
        b_at[j] = size_min(column + j, cross->b_rows - 1) * cross->b_stride;

    DdLanes sums[LANES] = {0};
    size_t whole = cross->length / LANES * LANES;
    for (size_t at = 0; at < whole;) {
        for (size_t end = size_min(at + RUN, whole); at < end; at += LANES)
            precise_step(cross, a_at, b_at, at, LANES, sums);
#pragma GCC unroll 8
        for (size_t j = 0; j < LANES; j++)
            sums[j] = dd_lanes_normal(sums[j]);
    }
    if (whole < cross->length)
        precise_step(cross, a_at, b_at, whole, cross->length - whole, sums);

    DdLanes total = dd_sum_each(sums);
    total = (DdLanes){total.high * cross->sign, total.low * cross->sign};
    add_to_numbers(cross->out, row * cross->out_stride + column, total, cross->b_rows - column);
}

/* The first row of `a` whose product with row `column` of `b` is needed. */
static size_t first_needed(const Cross *cross, size_t column) {
    ptrdiff_t first = (ptrdiff_t)column - cross->diagonal;
    return first > 0 ? (size_t)first : 0;
}

static void cross_precisely(const Cross *cross) {
    for (size_t column = 0; column < cross->b_rows; column += LANES)
        for (size_t row = first_needed(cross, column); row < cross->a_rows; row++)
            precise_tile(cross, row, column);
}

/* A few rows of `b` stay in the first-level cache while all of `a` passes by. */
static void cross_kernel(const Cross *cross) {
    _Static_assert(STRIP_ROWS % TILE_ROWS == 0, "a strip's last tile must fit in it");
    if (cross->a.low) {
        cross_precisely(cross);
        return;
    }
    Strip strip;
    strip.pace = fetching_pace(cross->upcoming);
    for (strip.column = 0; strip.column < cross->b_rows; strip.column += LANES) {
        strip.row = first_needed(cross, strip.column);
        for (; strip.row < cross->a_rows; strip.row += STRIP_ROWS) {
            strip.rows = size_min(STRIP_ROWS, cross->a_rows - strip.row);
            strip_multiply(cross, &strip);
            strip_add_tail(cross, &strip);
            strip_store(cross, &strip);
        }
    }
}
