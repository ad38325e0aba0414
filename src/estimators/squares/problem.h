/* A least-squares problem whose sums are in a Gram state. */
#pragma once

#include "estimators/squares/least_squares.h"
#include "numeric/gram.h"

enum { ELIMINATE_NOTHING = -1 };

typedef struct {
    const Gram *gram;
    size_t count; /* of columns; each list has the target after them */
    const GramColumn *columns;
    const double *norms;
    const ColumnNoise *noise;

    int eliminated; /* the grouping whose columns to eliminate first, or ELIMINATE_NOTHING */
    bool precise;   /* solve in double-double */
    Team *team;
} Problem;

/* Of columns that determine each other, the last is the aliased one. If a grouping is eliminated,
 * there is no whole whitener, the coefficients are as good as double-double whatever `precise`
 * says, and the solve may fail: see LeastSquares. */
taut_status problem_solve(Arena *arena, const Problem *problem, LeastSquares *solution,
                          taut_error *error);

/* Whether an aliased column was judged by precise sums, or by indicators', which are as good. */
bool problem_is_sure_of(const Problem *problem, const LeastSquares *solution, size_t aliased);
