/* Wald's test that every slope is 0, under a sandwich covariance C M C.
 *
 * With the columns taken about their means, the slopes b have the covariance C M C among
 * themselves, and inverse(C) b is X'Wy. So the statistic b' inverse(C M C) b is u' inverse(M) u,
 * with u = X'Wy: one solve with the meat, and no need of the covariance. */
#pragma once

#include "estimators/squares/normal.h"

/* That solve is dense. Beyond this it would cost more than the fit, for a test that cannot be
 * trusted with so many slopes. */
enum { MOST_TESTED_COLUMNS = 1000 };

/* `meat` is M's lower triangle, for the layout's columns. The statistic is NaN if the slopes' part
 * of it is singular, as it is with fewer clusters than slopes. */
taut_status wald_statistic(const Job *job, const SquaresFit *fit, const Matrix *meat,
                           Arena *scratch, double *statistic);
