/* X'u within each cluster of rows: the sum of the model matrix's rows, each times its own u.
 *
 * A cluster has a sum for every dense column, but only for those factor columns that its rows are
 * in. So a factor of thousands of levels, clustered by that same factor, stays small. */
#pragma once

#include "design/clusters.h"
#include "design/layout.h"
#include "numeric/keyed_sums.h"
#include "numeric/pair_list.h"
#include "numeric/sparse.h"

typedef struct {
    KeyedSums dense; /* by cluster: the constant, then each dense value less its centre */
    PairList sparse; /* by the cluster's row in `dense`, and a factor's column */
} ClusterSums;

ClusterSums cluster_sums_new(Arena *arena, const Layout *layout, bool precise);

/* Some usable rows of a batch. `multipliers` has an entry for each of its rows. */
typedef struct {
    const Rows *rows;
    const RowIndex *selected;
    size_t count;
    const uint64_t *keys; /* of those selected; NULL puts them all in one cluster */
    const double *multipliers;
} ClusterInput;

taut_status cluster_sums_add(ClusterSums *sums, const Layout *layout, const Design *design,
                             const ClusterInput *input, taut_error *error);

/* Optional, after the last addition: it leaves less to merge. */
taut_status cluster_sums_finish(ClusterSums *sums, taut_error *error);

taut_status cluster_sums_merge(ClusterSums *total, const ClusterSums *part, taut_error *error);

void cluster_sums_transfer(Wire *wire, ClusterSums *sums);

/* Reads clusters out. They count from 0, in the order of their first rows. */
typedef struct {
    const ClusterSums *sums;
    const Layout *layout;
    size_t count;
    size_t *starts; /* of each cluster's sparse terms, and their end; NULL if there are none */
    SparseRow last; /* that was read */
} ClusterReader;

/* Without a layout, the dense sums are the columns themselves. */
taut_status cluster_reader_init(ClusterReader *reader, ClusterSums *sums, const Layout *layout,
                                Arena *arena, taut_error *error);

/* A cluster's sums, which last until another is read. */
const SparseRow *cluster_read(ClusterReader *reader, size_t cluster);
