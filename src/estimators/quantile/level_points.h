/* The points of each eliminated level: see PointShape. */
#pragma once

#include "estimators/quantile/solver.h"
#include "numeric/ranking.h"

typedef struct {
    const uint32_t *rows; /* NULL for the first `count` */
    size_t count;
} RowList;

typedef struct {
    uint32_t *rows;
    size_t *ends; /* of each level's run in `rows` */
} LevelIndex;

/* With room for all of the points, and so for any part of them. */
taut_status level_index_new(Arena *arena, const Points *points, LevelIndex *index,
                            taut_error *error);
void level_index_fill(const LevelIndex *index, const Points *points);

static inline RowList level_rows(const LevelIndex *index, size_t level) {
    size_t first = level ? index->ends[level - 1] : 0;
    return (RowList){index->rows + first, index->ends[level] - first};
}

/* With the other coefficients held, each level's optimum is a weighted quantile of its own
 * residuals. This moves the residuals there. `scratch` has room for every point. */
void levels_centre(const QuantileProblem *problem, const LevelIndex *index, double *residuals,
                   Ranked *scratch);
