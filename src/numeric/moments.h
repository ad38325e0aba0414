/* The mean and spread of some numbers, in a form that merges without losing digits. */
#pragma once

#include "kernels/summary.h"

/* A zeroed one is empty. */
typedef struct {
    double weight; /* or the count */
    double mean;
    double squares; /* the sum of squares about the mean */
} Moments;

/* From sums about `origin`. With one of the numbers as the origin, equal ones have no spread. */
static inline Moments moments_about(double origin, double weight, double sum, double squares) {
    return weight > 0 ? (Moments){weight, origin + sum / weight, squares - sum * (sum / weight)}
                      : (Moments){0};
}

static inline Moments moments_of_spread(double origin, Spread spread) {
    return moments_about(origin, spread.count, spread.sum, spread.squares);
}

/* Values whose weights are 0 may be anything. */
Moments moments_of_weighted(const double *values, const double *weights, size_t count);

/* What the distance between two sets' means adds to a sum of products, for each unit of the
 * product of that distance in two variables. */
static inline double moments_between(Moments a, Moments b) {
    return a.weight * (b.weight / (a.weight + b.weight));
}

/* The update of Chan, Golub and LeVeque. */
static inline void moments_merge(Moments *total, Moments part) {
    if (part.weight == 0)
        return;
    double step = part.mean - total->mean;
    total->squares += part.squares + step * moments_between(*total, part) * step;
    total->weight += part.weight;
    total->mean += step * (part.weight / total->weight);
}
