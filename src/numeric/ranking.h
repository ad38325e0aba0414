/* Order statistics of numbers in memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double key;
    double weight;
    size_t row;
} Ranked;

/* Finds the item at which the weights, taken in order of key, first add up to `need`, and moves the
 * items with lesser keys before it. Returns its new place, or `count` if the weights fall short. */
size_t rank_by_weight(Ranked *items, size_t count, double need);

/* Sorts by key, and then by row. */
void rank_all(Ranked *items, size_t count);

/* Lists the `wanted` rows with the least values, in the rows' own order, and returns the greatest
 * of those values. `rows` and `scratch` have room for `count`, and 1 <= wanted <= count. */
double rank_least(const double *values, size_t count, size_t wanted, uint32_t *rows,
                  Ranked *scratch);

/* Roughly the geometric mean of the magnitudes other than 0, or 1 if there are none. */
double typical_size(const double *values, size_t count);
