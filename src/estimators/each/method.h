/* How an estimator fits one level of --each. One that names no such method is refused. */
#pragma once

#include "estimators/each/level_sums.h"
#include "model/job.h"
#include "scan/kept_rows.h"

typedef struct {
    const Job *job;
    Loss loss;
    const LevelShape *shape;
    LevelSums *sums; /* NULL, at first, for a method that reads rows */
    LevelFit fit;    /* the outcome */
    Arena *arena;    /* scratch */
    taut_error *error;
} LevelProblem;

/* It has one of the first two functions. */
typedef struct LevelMethod {
    /* As level_squares_solve. It also fills in the whitener. */
    taut_status (*solve_sums)(const LevelProblem *problem);
    /* Rows take memory, and must all be in one place. */
    taut_status (*solve_rows)(LevelProblem problem, RowList rows);

    /* Optional: what to fit to all the levels together, for their layout, if not least squares. */
    const Loss *pooled;
    /* Optional: the baseline of all the rows, if it is not that fit's. */
    taut_status (*baseline)(const LevelProblem *problem, RowList rows, Dd *baseline);
} LevelMethod;

extern const LevelMethod LEVEL_SQUARES, LEVEL_QUANTILE;
