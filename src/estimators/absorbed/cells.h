/* The pass that lists cells: the combinations of absorbed levels that rows are in, with their
 * weights. That is all that the effects' equations D'WD need. Its memory grows with the cells. */
#pragma once

#include "base/team.h"
#include "scan/pass.h"

typedef struct {
    Subset rows;
    size_t expected_rows; /* 0 on another machine, where repeats are always merged */
} CellsRequest;

/* In the order of their first rows. A cell may be listed again if few are repeated. */
typedef struct {
    size_t factor_count;
    size_t count, capacity;
    uint32_t *codes; /* for each cell, in each factor */
    /* Both are NULL while every cell is one row, of weight 1. */
    double *weights;
    bool *repeated; /* it has more rows than one */

    /* Of a merged list */
    int64_t rows;
    Arena *room, *index_room; /* cells_free empties them */
    uint32_t *index;          /* a hash table of cells, from 1 */
    size_t index_size;
    bool keeps_repeats;
} Cells;

extern const PassKind absorbed_cells_pass;

static inline uint32_t *cell_codes(const Cells *cells, size_t cell) {
    return &cells->codes[cell * cells->factor_count];
}

static inline bool cell_is_repeated(const Cells *cells, size_t cell) {
    return cells->repeated && cells->repeated[cell];
}

/* Tasks that between them visit so many cells. */
static inline Tasks cell_tasks(const Team *team, size_t cells, TaskFunction *run,
                               const void *context, size_t count) {
    enum { PRODUCTS_PER_CELL = 64 };
    return (Tasks){run, context, count, team_workers(team, (double)cells * PRODUCTS_PER_CELL)};
}

void cells_free(Cells *cells);
