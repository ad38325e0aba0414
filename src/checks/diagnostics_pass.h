/* The pass behind `fit --diagnostics`. It works on standardised residuals: each is multiplied by
 * the root of its weight, and by a scale that brings their mean square near 1. */
#pragma once

#include "design/cluster_sums.h"
#include "design/leverage.h"
#include "numeric/inverse.h"
#include "numeric/matrix.h"
#include "numeric/moments.h"
#include "scan/pass.h"

typedef struct {
    LinearPredictor linear;
    double scale;
    /* Of a least-squares fit, whose `scale` makes the mean square exactly 1. Without it, there are
     * no influential rows and no sums for Breusch and Pagan's test. */
    Inverse inverse;
    ColumnRequest time; /* optional: to see whether the rows are in its order */
} DiagnosticsRequest;

typedef struct {
    Moments moments;
    double cubes, fourths; /* sums of powers about the mean */
} Shape;

typedef struct {
    int64_t line;
    double distance; /* Cook's, less its constant factor */
    double hat;
    double residual; /* in scaled units */
} Influence;

enum { MOST_INFLUENTIAL = 5 };

typedef struct {
    Shape shape;
    double first, last; /* residuals, in row order */
    double steps;       /* the sum of squared differences between neighbours */
    double first_time, last_time;
    int64_t rises, falls; /* of the time, from a row to the next */

    Influence influential[MOST_INFLUENTIAL]; /* the most first */
    size_t influential_count;
} ResidualSummary;

typedef struct {
    ResidualSummary summary;

    /* With Z the model matrix times the roots of the weights, and u the squared residuals less 1 */
    double excess_squares; /* u'u */
    ClusterSums excess;    /* Z'u */
    ClusterSums ones;      /* Z'1, unless Z has a constant column */

    LeverageRoom room; /* scratch */
} DiagnosticsState;

extern const PassKind diagnostics_pass;
