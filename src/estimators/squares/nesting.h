/* Which factors are nested in the clusters: each of their levels has all its rows in one cluster.
 * Such a factor's effects cost clustered errors no degrees of freedom (Cameron and Miller 2015). */
#pragma once

#include "estimators/squares/normal.h"

/* Its request is the Subset of rows. */
extern const PassKind nesting_pass;

/* How many of the fit's estimates count against its rows, given that pass's state. Nested factors
 * and the intercept count as one between them. */
size_t columns_outside_clusters(const SquaresFit *fit, const void *state);
