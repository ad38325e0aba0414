/* The sums of squares and products of one level's rows. A million of these may be held at once, so
 * each is one small block. With an intercept, dense values are summed about shifts, at first those
 * of the level's first row, so that their offsets cost no digits. */
#pragma once

#include "design/each_fits.h"
#include "numeric/moments.h"

/* What all the levels' sums have in common. Their columns are the layout's, and then the target. */
typedef struct {
    const Design *design;
    Layout layout;
    bool precise; /* take low words, and sum in double-double */
} LevelShape;

typedef struct {
    int64_t rows;
    int32_t code;
    int32_t additions; /* in the longest chain of them: rounding grows with it */
    /* The shifts, as Layout.centres; the products; their low words if they are precise; and the
     * marks below. */
    double numbers[];
} LevelSums;

static inline size_t shape_width(const LevelShape *shape) {
    return shape->layout.count + 1;
}

/* A packed triangle. Without an intercept, the sums of the weights and of the target follow it. */
static inline size_t count_products(const LevelShape *shape) {
    return triangle(shape_width(shape)) + (shape->layout.intercept ? 0 : 2);
}

static inline NumbersOut sums_products(const LevelShape *shape, LevelSums *sums) {
    double *high = sums->numbers + shape->layout.dense_count + 1;
    return (NumbersOut){high, shape->precise ? high + count_products(shape) : NULL};
}

static inline Dd sums_entry(const LevelShape *shape, LevelSums *sums, size_t at) {
    NumbersOut products = sums_products(shape, sums);
    return (Dd){products.high[at], shape->precise ? products.low[at] : 0};
}

/* Of columns i and j, with j <= i. */
static inline Dd sums_product(const LevelShape *shape, LevelSums *sums, size_t i, size_t j) {
    return sums_entry(shape, sums, triangle(i) + j);
}

/* For each block, whether a row was at its reference level. */
static inline bool *sums_met_reference(const LevelShape *shape, LevelSums *sums) {
    return (bool *)(sums_products(shape, sums).high +
                    count_products(shape) * (shape->precise ? 2 : 1));
}

/* For each value, as in Magnitude. Only precise sums have these. */
static inline bool *sums_inexact(const LevelShape *shape, LevelSums *sums) {
    return sums_met_reference(shape, sums) + shape->layout.block_count;
}

size_t sums_bytes(const LevelShape *shape);

/* Empty sums that are to start with this row, or NULL. */
LevelSums *sums_new(Arena *arena, const LevelShape *shape, const Rows *rows, size_t row);

void sums_add_row(const LevelShape *shape, LevelSums *sums, const Rows *rows, size_t row);

/* Adds each row to the sums of its level, which must be there. */
void sums_add_rows(const LevelShape *shape, LevelSums *const *by_code, const Rows *rows);

/* The weight, and the target's mean and spread. */
__attribute__((nonnull)) Moments sums_target(const LevelShape *shape, LevelSums *sums);

/* Restates the sums about other shifts. */
__attribute__((nonnull)) void sums_recentre(const LevelShape *shape, LevelSums *sums,
                                            const double *shifts);

/* `part` is left about the total's shifts. */
void sums_merge(const LevelShape *shape, LevelSums *total, LevelSums *part);
