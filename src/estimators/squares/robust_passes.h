/* The passes behind robust standard errors. A row's score is its x times its weight times its
 * residual. One pass sums the scores' squares and products, and the other sums them by cluster. */
#pragma once

#include "design/cluster_sums.h"
#include "design/leverage.h"
#include "numeric/gram.h"
#include "numeric/inverse.h"
#include "scan/pass.h"

typedef struct {
    LinearPredictor linear;
    Subset rows;
    double scale;    /* what residuals are multiplied by, to keep their squares in range */
    Inverse inverse; /* if it is there, residuals are divided by 1 - their hat values */
    size_t expected_rows;
} ScoresRequest;

typedef struct {
    Gram gram;
    size_t *cell_counts; /* scratch, like the next */
    LeverageRoom room;

    /* The rows whose leverage is total, which are left out, and the first one's line */
    int64_t pinned, pinned_line;
} ScoreProducts;

extern const PassKind score_products_pass;

/* Its state is a ClusterSums for each of MOST_CLUSTERINGS. */
extern const PassKind cluster_scores_pass;
