/* Sums of some columns for every level, as part of a pass's state.
 *
 * With more levels than a task has rows, a table of its own would cost more to clear and merge than
 * the rows do. So up to that many rows are only listed, and added to the one table when the task is
 * merged. The pass must say that its state grows. */
#pragma once

#include "estimators/absorbed/census.h"
#include "kernels/absorbed.h"
#include "numeric/matrix.h"

typedef struct {
    Arena *arena;
    size_t level_count, panel_count; /* a panel is four columns */
    size_t room;                     /* for more rows in the list */
    Quad *sums; /* once merged: for each panel, a run with an entry for each level */
    struct WaitingRows *first, *last;
} LevelTotals;

static inline LevelTotals level_totals_new(Arena *arena, Numbering numbering, size_t columns) {
    return (LevelTotals){arena, numbering_end(numbering), (columns + QUAD_LANES - 1) / QUAD_LANES,
                         .room = numbering.seen};
}

/* `columns` has a row for each column. NULL weights are 1. */
taut_status level_totals_add(LevelTotals *totals, LevelRows rows, const Matrix *columns,
                             const double *weights, taut_error *error);

taut_status level_totals_merge(LevelTotals *total, const LevelTotals *part, taut_error *error);

/* Of merged totals. */
void level_totals_transfer(Wire *wire, LevelTotals *totals);
