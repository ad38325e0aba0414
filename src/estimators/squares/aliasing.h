/* Dependencies among columns that were not eliminated from left to right. */
#pragma once

#include "estimators/squares/problem.h"

/* The dependency of column `aliased`, given a combination of all the columns that comes to 0 and
 * has a 1 there. Terms that are only rounding are left out. See arena_check. */
SparseRow aliasing_dependency(Arena *arena, const Problem *problem, Numbers combination,
                              size_t aliased);

/* Whether a column is said to depend on one that comes after it. */
static inline bool aliasing_looks_ahead(const LeastSquares *solution, size_t column) {
    const SparseRow *dependency = &solution->dependencies[column];
    return dependency->count > 0 && (size_t)dependency->columns[dependency->count - 1] > column;
}

/* Restates the dependencies so that none looks ahead. Of `in_order`, only `rank`, `aliased`,
 * `dependencies` and `failed` are set. */
taut_status aliasing_put_in_order(Arena *arena, const Problem *problem, const LeastSquares *found,
                                  LeastSquares *in_order, taut_error *error);
