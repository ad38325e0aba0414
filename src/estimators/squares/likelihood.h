/* Akaike's and Schwarz's criteria, from the normal likelihood as R's logLik gives it. A row of
 * weight w has the variance sigma² / w, so the likelihood needs the sum of the weights' logarithms.
 */
#pragma once

#include "scan/pass.h"

/* Its request is the Subset of rows, and its state that sum, a double. */
extern const PassKind log_weights_pass;

typedef struct {
    double aic, bic;
} InformationCriteria;

/* `rmse` is the root of the weighted residual sum over the rows, in the user's units. The variance
 * counts as one more parameter than `coefficients`. A perfect fit has neither criterion. */
InformationCriteria information_criteria(int64_t rows, int64_t coefficients, double rmse,
                                         double log_weights);
