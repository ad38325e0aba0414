/* A summary of weighted numbers from which a rank can be located. It keeps the numbers themselves
 * while they are few, and after that a fixed number of bins that widen to cover them. Bins divide
 * the doubles in the order of their bits, so they suit any range. */
#pragma once

#include "base/wire.h"
#include "numeric/ranking.h"

/* Numbers from `least` to `greatest`, of that much weight in all. */
typedef struct {
    double least, greatest, weight;
} Bin;

/* Set the first three fields and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    size_t most_kept;
    double offset; /* added before the bits are read: 1 makes the bins even from 0 to 1 */

    Bin whole;
    size_t count; /* of numbers kept, or else of bins */
    Ranked *kept; /* in no order */
    size_t capacity;
    Bin *bins;  /* NULL while the numbers are kept */
    Bin *spare; /* room for the next widening, since an arena takes nothing back */
    unsigned shift;
    uint64_t first; /* bins[i] holds the numbers whose bits, shifted, are first + i */
} Histogram;

/* A failure to allocate stays with the arena. Weights are positive; NULL weights are 1. */
void histogram_add(Histogram *histogram, const double *values, const double *weights, size_t count);
void histogram_merge(Histogram *total, const Histogram *part);

/* The bin of the least number that at least `*rank` of the weight does not exceed. `*rank` becomes
 * a rank within that bin. The histogram is not empty. Its kept numbers may be reordered. */
Bin histogram_locate(Histogram *histogram, double *rank);

/* An empty part has no weight, and runs from INFINITY down to -INFINITY. */
typedef struct {
    Bin below;  /* less than some value */
    Bin across; /* the one bin, if any, that has numbers on both sides */
    Bin rest;
} Division;

Division histogram_divide(const Histogram *histogram, double value);

void histogram_transfer(Wire *wire, Histogram *histogram);
