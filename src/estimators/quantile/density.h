/* The two sums of a quantile fit's sandwich. The target's density at a row is taken as inversely
 * proportional to the gap there between the planes of two neighbouring quantiles. */
#pragma once

#include "estimators/quantile/frame.h"
#include "scan/pass.h"

typedef struct {
    Frame frame;
    double *gap;   /* the upper plane's coefficients less the lower's */
    double *noise; /* the error in each of those */
} DensityRequest;

typedef struct {
    Bordered bread; /* the sum of weight / gap * x x', over the rows where the gap is positive */
    Bordered meat;  /* the sum of weight^2 * x x' */
    struct DensityStage *stage;
} Density;

extern const PassKind quantile_density_pass;
