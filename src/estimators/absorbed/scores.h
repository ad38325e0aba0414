/* The pass behind standard errors that are not classical. A row's score is its weight, times its
 * residual, times its features less their effects. Singletons are passed over. */
#pragma once

#include "design/cluster_sums.h"
#include "estimators/absorbed/within.h"
#include "estimators/squares/nesting.h"

typedef struct {
    Demeaning demeaning;
    const Dd *slopes;
    const bool *set_aside; /* as in Census */
    double scale;          /* for the residuals, so that the scores' squares stay in range */
    /* For each way of clustering: the absorbed factor whose levels are its clusters, or NO_INDEX.
     * Its sums then go by those levels, which is quicker than by keys. */
    int factors[MOST_CLUSTERINGS];
} WithinScoresRequest;

typedef struct {
    /* With clusters or times */
    ClusterSums sums[MOST_CLUSTERINGS];
    LevelTotals by_level[MOST_CLUSTERINGS];
    NestingState nesting;

    Matrix products; /* otherwise: the lower triangle of the sum of score score' */
    Demeaned *batch;
} WithinScores;

extern const PassKind within_scores_pass;
