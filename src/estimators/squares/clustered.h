/* The meat of a sandwich, from scores that were summed by cluster or by time. */
#pragma once

#include "design/cluster_sums.h"
#include "estimators/squares/sandwich.h"
#include "model/model.h"

typedef struct {
    const Design *design;
    ClusterSums *sums;    /* for each of the design's ways of clustering */
    const Layout *layout; /* as for cluster_reader_init */
    int64_t rows;
    int64_t columns; /* that count against the rows: see nesting.h */
} ClusteredScores;

/* Adds the scores to a sandwich that has been started, and sets the inference's degrees and remark.
 * `correction` is for the sample's size. It is 0, with a note, if there are too few clusters. */
taut_status clustered_meat(const Job *job, const ClusteredScores *scores, Sandwich *sandwich,
                           Inference *inference, double *correction);

/* Withdraws the variances that two-way clustering has left below 0, with a note. */
void withdraw_negative_variances(const Job *job, const Design *design, const Layout *layout,
                                 Inference *inference);

/* All of an inference, for an estimator whose `bread` is a whole matrix and has no intercept. */
taut_status clustered_covariance(const Job *job, const ClusteredScores *scores,
                                 const Layout *layout, Matrix bread, Inference *inference);
