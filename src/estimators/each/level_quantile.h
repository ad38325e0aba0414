/* A quantile for one level, from its rows in memory. */
#pragma once

#include "estimators/each/level_squares.h"

typedef struct {
    const Rows *batch;
    size_t row;
} RowPlace;

typedef struct {
    const RowPlace *rows;
    size_t count;
} LevelRows;

/* `problem` is precise, and has no sums yet. */
taut_status level_quantile_solve(LevelProblem problem, LevelRows rows, double quantile);

/* The least of one of the rows' values that has this share of their weight at or below it. */
taut_status rows_quantile(Arena *arena, LevelRows rows, size_t value, double share, double *found,
                          taut_error *error);
