/* The first step of eliminating a grouping: its columns are set apart, and each cell is solved
 * alone.
 *
 * The products of the kept columns and the target are A, those of the eliminated columns are D, and
 * those between the two kinds are B. D has a block for each cell, and so has its whitener R, with
 * R R' = inverse(D). All that comes of this is sparse, and in double-double. */
#pragma once

#include "estimators/squares/problem.h"

typedef struct {
    size_t kept, eliminated; /* columns. The target has the place after the kept ones. */
    Sparse products;         /* the lower triangle of A */
    Sparse whitened;         /* Z = R'B. A cell's rows have their entries in the same columns. */
    Matrix whiteners;        /* R, with a row for each eliminated column */
} Partition;

/* Of `solution`, this fills the eliminated columns' aliasing, and the inverse's places, cells and
 * `own`. Those and Z live in `arena`, and the rest in `scratch`. */
typedef struct {
    Arena *arena, *scratch;
    const Problem *problem;
    LeastSquares *solution;
    taut_error *error;
} Absorption;

taut_status partition_build(const Absorption *work, Partition *partition);

/* Turns Z into R Z: the slopes of the kept columns and the target on the eliminated. */
taut_status partition_find_slopes(const Absorption *work, const Partition *partition);

static inline size_t kept_column(const Absorption *work, const Partition *partition, size_t place) {
    return place < partition->kept ? work->solution->inverse.columns[place] : work->problem->count;
}
