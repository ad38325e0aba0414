/* Finding the cell that each row is in, for each grouping. */
#pragma once

#include "design/design.h"
#include "design/machine.h"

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
