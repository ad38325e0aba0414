/* Sums for each pair of one factor's level and another's, in a table that grows with the levels.
 *
 * A large table of which few entries are used is hashed, so that it costs no more than its rows of
 * data do. The form that it takes, which may vary from run to run, changes no bit of its sums. */
#pragma once

#include "numeric/matrix.h"

typedef struct {
    size_t rows, columns; /* below 2^16 */
    bool precise;         /* keep low words, which counts do not need */
    size_t small;         /* up to so many entries, it is never hashed */
} PairTableShape;

/* A zeroed one is empty. */
typedef struct {
    size_t rows, columns;
    Matrix sums;    /* the table itself or, if it is hashed, one row with an entry for each slot */
    uint32_t *keys; /* for each slot, if it is hashed */
    size_t used;    /* slots, or at least as many as it would need */
} PairTable;

/* Grows the table to a shape, with room for so many more pairs. */
taut_status pair_table_reserve(Arena *arena, PairTable *table, PairTableShape shape, size_t more,
                               taut_error *error);

typedef struct {
    size_t count;
    const int32_t *rows, *columns; /* `columns` is NULL in a table of one column */
    Numbers terms;                 /* only a precise table has them: others add 1 */
} PairTerms;

/* Both need room for what they add: `count` pairs, or the part's `used`. */
void pair_table_add(PairTable *total, const PairTerms *added);
void pair_table_merge(PairTable *total, const PairTable *part);

Dd pair_table_get(const PairTable *table, size_t row, size_t column);

/* A bit for each entry that may be other than 0, or NULL. A word holds 64 rows of one column, and
 * all is small enough to search down the columns as quickly as along the rows. */
uint64_t *pair_table_occupancy(Arena *arena, const PairTable *table);

static inline bool pair_is_occupied(const uint64_t *bits, size_t columns, size_t row,
                                    size_t column) {
    return bits[row / 64 * columns + column] >> row % 64 & 1;
}

void pair_table_transfer(Wire *wire, PairTable *table);
