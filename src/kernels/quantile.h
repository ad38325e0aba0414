/* Kernels for quantile regression. None reads or writes past the lengths that it is given.
 *
 * A row's pull is the slope of its check loss: its weight times q above the plane, and its weight
 * times q - 1 below. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `width` columns of `length` numbers. */
typedef struct {
    const double *const *columns;
    size_t width, length;
} Panel;

typedef struct {
    const double *weights;
    size_t length;
    double quantile;
} CheckLoss;

/* For each row: sums = panel * factors, sizes = |panel| * |factors|, and
 * squares = least + the total of scale * (column - centre)^2. */
typedef struct {
    const double *factors, *centres, *scales;
    double least;
    double *sums, *sizes, *squares;
} Measuring;

/* Where rows lie against a plane. */
typedef struct {
    double loss;
    int64_t above, on;
} Placing;

/* Turns fitted values into residuals. One of at most share * (|target| + size) + floor could be
 * rounding alone, and becomes 0. */
typedef struct {
    const double *targets, *sizes;
    double share, floor;
} Settling;

/* A random sample that favours the rows near the plane, and those of high leverage. A row's chance
 * is (leverage * reach / residual)^2 + leverage * the floor for its side. It wins if the fractional
 * part of draws[i] + offset is below that. */
typedef struct {
    const double *residuals, *leverages, *draws;
    const double *spreads;
    size_t length;
    double offset, reach;
    double floor_above, floor_below;
    double clearance; /* lowered to the least residual^2 / spread of the losers */
} Lottery;

/* The check loss of residuals - step * changes, with each corner rounded: a pull is the weight
 * times residual * sharpness / (2 * width), as long as that is within its bounds. */
typedef struct {
    CheckLoss loss;
    const double *residuals, *changes, *sharpness;
    double width, step;
} Rounding;

/* A line search. Row i is met after steps[i] = direction * residual / change if the plane moves
 * toward it: if direction * side * change is above `unmoved` times its size. */
typedef struct {
    const double *residuals, *sides, *changes, *sizes;
    size_t length;
    double direction, unmoved;
} Approach;

/* The weight of values below `low`, equal to it, equal to `high`, and in all. */
typedef struct {
    double low, high;
    double below, at_low, at_high, all;
} Bracketing;

/* Row j of the matrix loses factors[j] * line. Then, unless `products` is NULL, over all rows,
 * products[k] = sum of gradient[j] * matrix[j][k], and squares[k] = sum of (masses[j] * ...)^2. */
typedef struct {
    double *matrix;
    size_t size, stride; /* rows and vectors are padded with zeros to `stride`, a multiple of 8 */
    const double *factors, *line;
    double cancelled; /* an entry that shrinks to this share of itself becomes 0 */
    const double *gradient, *masses;
    double *products, *squares;
} RankOneUpdate;

typedef struct {
    /* sums = panel * factors. Unless NULL, sizes = |panel| * |factors|. */
    void (*apply)(Panel panel, const double *factors, double *sums, double *sizes);

    /* The same for one column whose row i has the factor factors[slots[i]], added to both. */
    void (*apply_slotted)(Panel column, const int32_t *slots, const double *factors, double *sums,
                          double *sizes);

    void (*measure)(Panel panel, const Measuring *measuring);

    /* sums[j] += column j . pulls, or the same with the columns' magnitudes */
    void (*project)(Panel panel, const double *pulls, bool magnitudes, double *sums);

    Placing (*settle)(CheckLoss loss, Settling settling, double *fitted);
    void (*pull)(CheckLoss loss, const double *residuals, double *pulls);

    /* Fills in the rounded loss's pulls, and returns pulls . changes. */
    double (*pull_rounded)(const Rounding *rounding, double *pulls);

    /* Fills in the steps, infinite for rows never met, and returns a bound on the first few. */
    double (*approach)(const Approach *approach, double *steps);

    /* These list rows, and return how many. `bracket` lists those strictly between its ends. */
    size_t (*draw)(Lottery *lottery, uint32_t *winners);
    size_t (*within)(const double *values, size_t length, double bound, uint32_t *rows);
    size_t (*bracket)(const double *values, const double *weights, size_t length, Bracketing *sums,
                      uint32_t *rows);

    void (*update)(const RankOneUpdate *update);
} QuantileKernels;
