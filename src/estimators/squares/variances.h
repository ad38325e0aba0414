/* The variances of coefficients as users see them. Their intercept is not the working one, but the
 * prediction at the origin. */
#pragma once

#include "estimators/squares/normal.h"

/* One for each column, from least squares' inverse, as precisely as it can be had. */
taut_status variances_classical(const Job *job, const SquaresFit *fit, double **variances);

/* The intercept's, where the kept columns' covariance is factors[0] * transpose(factors[1]). */
taut_status variance_of_intercept(const Job *job, const Layout *layout, const Inverse *inverse,
                                  const Matrix factors[2], double *variance);

/* The same with less cancellation, where that covariance is V * middle * V. */
taut_status variance_of_intercept_around(const Job *job, const Layout *layout,
                                         const Inverse *inverse, const Matrix *middle,
                                         double *variance);
