/* A row of sums for each key that has been met. Rows are numbered in the order in which their keys
 * first came. */
#pragma once

#include "base/wire.h"
#include "kernels/algebra.h"

/* Set the first three fields and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    size_t width;
    bool precise; /* keep low words */

    struct KeyedRow {
        uint64_t key;
        double *sums; /* `width` high words, then any low words */
    } * rows;
    size_t count, capacity;
    uint32_t *slots; /* a hash table of row numbers, from 1 */
    size_t slot_count;
    double *spare; /* zeroed room for more sums */
    size_t spare_rows;
} KeyedSums;

/* Finds each key's row, which starts as zeros. Many at once let their cache misses overlap. */
taut_status keyed_sums_find(KeyedSums *table, const uint64_t *keys, size_t count, uint32_t *rows,
                            taut_error *error);

static inline NumbersOut keyed_sums_row(const KeyedSums *table, size_t row) {
    double *sums = table->rows[row].sums;
    return (NumbersOut){sums, table->precise ? sums + table->width : NULL};
}

/* Adds `count` of `part`'s rows, from `first` on, to those of `total` that `rows` lists. */
void keyed_sums_add(const KeyedSums *total, const uint32_t *rows, const KeyedSums *part,
                    size_t first, size_t count);

void keyed_sums_transfer(Wire *wire, KeyedSums *table);
