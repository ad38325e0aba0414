/* How far rows lie from the fitted ones: x' C x, with C the inverse of X'WX. Times a fitted row's
 * weight, it is that row's entry on the hat matrix's diagonal. */
#pragma once

#include "design/plane.h"
#include "numeric/matrix.h"

/* Fills `out` for every row of the batch, with NaN where a level is unseen, and with anything for
 * an unusable row. */
void leverage_of_rows(const Plane *plane, const Matrix *inverse, const Design *design,
                      const Rows *rows, double *out);

/* Whether a hat value is 1 but for rounding: the fit passes through that row whatever its target,
 * so nothing that divides by 1 - hat is defined. */
static inline bool leverage_is_total(double hat) {
    return hat > 1 - 1e-10;
}

/* The same form, in any covariance of the working coefficients, for the row whose values are all 0.
 * The plane's height there is the user's intercept, so this is that intercept's variance. */
Dd leverage_of_origin(const Layout *layout, const Matrix *covariance);
