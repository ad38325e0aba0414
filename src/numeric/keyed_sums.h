/* A row of sums for each key that has been met. Rows are numbered in the order in which their keys
 * first came, so going through them does not depend on what the keys are. */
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

/* Finds the key's row, which starts as zeros. False if memory runs out. */
bool keyed_sums_find(KeyedSums *table, uint64_t key, size_t *row);

static inline NumbersOut keyed_sums_row(const KeyedSums *table, size_t row) {
    double *sums = table->rows[row].sums;
    return (NumbersOut){sums, table->precise ? sums + table->width : NULL};
}

taut_status keyed_sums_merge(KeyedSums *total, const KeyedSums *part, taut_error *error);

void keyed_sums_transfer(Wire *wire, KeyedSums *table);
