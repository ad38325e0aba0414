/* The pass that refines a fit whose columns are nearly dependent. It sums the products of
 * X * whitener, which are nearly orthonormal, and of the residuals. The conditioning is spent on
 * forming those columns, where it costs half as many digits as it does in the normal equations.
 * This is the second step of CholeskyQR2 (Fukaya, Nakatsukasa, Yanagisawa and Yamamoto). */
#pragma once

#include "design/linear.h"
#include "numeric/matrix.h"
#include "scan/pass.h"

typedef struct {
    LinearPredictor linear;
    Matrix whitener;
    Subset rows;
} WhitenedRequest;

typedef struct {
    Matrix products; /* lower triangle, with the residuals last */
    Matrix columns, weighted;
    Dd *direction;
} WhitenedState;

extern const PassKind whitened_pass;
