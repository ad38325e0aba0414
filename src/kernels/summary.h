/* Kernels that describe a column of numbers. They pass over NaN. */
#pragma once

#include <stddef.h>

/* Sums are of the numbers less an origin. With none, `least` is +inf and `greatest` -inf. */
typedef struct {
    double count, sum, squares;
    double least, greatest;
} Spread;

/* Of the rows that have both numbers, each less its origin. */
typedef struct {
    double count, x, y, xx, xy, yy;
} PairSums;

typedef struct {
    /* Where there are `weights`, it leaves out the rows whose weight is 0. The rest count alike. */
    Spread (*spread)(const double *values, double origin, const double *weights, size_t length);

    PairSums (*pair_sums)(const double *x, double x_origin, const double *y, double y_origin,
                          size_t length);
} SummaryKernels;
