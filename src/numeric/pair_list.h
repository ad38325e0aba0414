/* A sum for each pair of a row and a column that has been met, where few of the possible pairs are.
 *
 * Terms are listed as they come. When the list is full it is sorted by row, and the terms of one
 * pair are added up. Unlike a hash table, that works through memory in order. */
#pragma once

#include "base/dd.h"
#include "base/wire.h"

typedef struct {
    uint32_t row, column;
    Dd value;
} PairTerm;

/* Set the first three fields and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    size_t columns;
    bool precise; /* add in double-double */

    PairTerm *terms, *spare;
    size_t count, capacity;
    Arena *room; /* of the two lists, which are replaced as they grow */
} PairList;

/* Makes room to put so many more terms at the end of the list. All rows are below `rows`. */
taut_status pair_list_reserve(PairList *sums, size_t more, size_t rows, taut_error *error);

/* Leaves one term for each pair, with the rows in order. */
taut_status pair_list_settle(PairList *sums, size_t rows, taut_error *error);

void pair_list_transfer(Wire *wire, PairList *sums);
