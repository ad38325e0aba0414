/* Which factors are nested in the clusters: each of their levels has all its rows in one cluster.
 * Such a factor's effects cost clustered errors no degrees of freedom (Cameron and Miller 2015). */
#pragma once

#include "estimators/squares/normal.h"

typedef struct {
    struct Nesting *nestings; /* for each column of clusters, and within that for each grouping */
    uint64_t *departures;     /* likewise for each dense value, and then for 0 and for 1 */
} NestingState;

/* Its request is the Subset of rows. */
extern const PassKind nesting_pass;

/* For another pass that holds such a state, and selects the rows itself. */
taut_status nesting_add(const PassContext *context, NestingState *state, const Rows *rows,
                        const RowIndex *selected, size_t count);

bool grouping_is_nested(const NestingState *state, const Design *design, size_t grouping);

/* Whether all of a cell's rows are in one cluster, of either column. It must have some. */
bool cell_is_nested(const NestingState *state, const Design *design, size_t grouping, size_t cell);

/* Whether a dense value departs from `usual`, 0 or 1, in one cluster alone, as the indicator of a
 * lone treated or untreated unit does. */
bool departs_in_one_cluster(const NestingState *state, const Design *design, size_t value,
                            int usual);

/* How many of the fit's estimates count against its rows. Nested factors
 * and the intercept count as one between them. */
size_t columns_outside_clusters(const SquaresFit *fit, const NestingState *state);
