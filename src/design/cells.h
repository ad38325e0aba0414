/* Finding the cell that each row is in, for each grouping. */
#pragma once

#include "design/design.h"
#include "design/machine.h"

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
    const int32_t **levels;    /* for each factor */
    const int32_t **cells;     /* for each grouping */
    const int32_t *categories; /* the levels of the design's `by`, if it has one */
    struct Lookup *factor_lookups, *grouping_lookups, *category_lookup;
    Buffer label;
} CellFinder;

taut_status cell_finder_init(CellFinder *finder, const Design *design, Arena *arena,
                             taut_error *error);

/* Fills `cells` and `categories`. Rows with NaN keys are skipped, so that their levels are never
 * learnt. */
taut_status cells_find(CellFinder *finder, const Machine *machine, const Batch *batch,
                       const double *keys, taut_error *error);
