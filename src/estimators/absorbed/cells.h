/* The pass that lists cells: the combinations of absorbed levels that rows are in, with their
 * weights. That is all that the effects' equations D'WD need. Its memory grows with the cells. */
#pragma once

#include "scan/pass.h"

typedef struct {
    Subset rows;
    size_t expected_rows; /* 0 on another machine, where repeats are always merged */
} CellsRequest;

/* In the order of their first rows. A cell may be listed again if few are repeated. */
typedef struct {
    size_t factor_count;
    size_t count, capacity;
    uint32_t *records; /* for each cell: its level in each factor, and then its count of rows */
    double *weights;   /* NULL if those counts are the weights */

    /* Of a merged list */
    int64_t rows;
    Arena *room, *index_room; /* cells_free empties them */
    uint32_t *index;          /* a hash table of cells, from 1 */
    size_t index_size;
    bool keeps_repeats;
} Cells;

extern const PassKind absorbed_cells_pass;

static inline uint32_t *cell_record(const Cells *cells, size_t cell) {
    return &cells->records[cell * (cells->factor_count + 1)];
}

static inline uint32_t cell_rows(const Cells *cells, size_t cell) {
    return cell_record(cells, cell)[cells->factor_count];
}

void cells_free(Cells *cells);
