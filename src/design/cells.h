/* Finding the cell that each row is in, for each grouping, for --each and for --by. */
#pragma once

#include "design/rows.h"

/* A missing code is negative, so one look at the signs usually shows that there is none. */
static inline bool has_missing_code(const int32_t *codes, size_t rows) {
    int32_t signs = 0;
    for (size_t row = 0; row < rows; row++)
        signs |= codes[row];
    return signs < 0;
}

/* One thread's room. */
typedef struct {
    const Design *design;
    Arena *arena;
    const int32_t **levels; /* for each factor */
    const int32_t **cells;  /* for each grouping */
    struct Lookup *factor_lookups, *grouping_lookups, *each_lookup, *category_lookup;
    struct Crossed *crossed;
    Buffer label;
} CellFinder;

taut_status cell_finder_init(CellFinder *finder, const Design *design, Arena *arena,
                             taut_error *error);

/* Fills the finder's `cells`, and the rows' `each` and `categories`. Unusable rows are skipped, so
 * that their levels are never learnt. */
taut_status cells_find(CellFinder *finder, Rows *rows, taut_error *error);
