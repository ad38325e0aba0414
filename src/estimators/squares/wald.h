/* Wald's tests. Estimates b with the covariance V have the statistic b' inverse(V) b, which over
 * its degrees of freedom is referred to the F distribution. */
#pragma once

#include "estimators/squares/normal.h"
#include "model/covariance.h"

/* Least squares on a copy of the products of `count` columns and, if they have its row, of a
 * target. Each is taken to be off by `accuracy` of its diagonal entries. */
taut_status solve_products(const MatrixWork *work, const Matrix *products, size_t count,
                           double accuracy, bool precise, LeastSquares *solution);

typedef struct {
    Dd statistic; /* NaN unless V is positive definite */
    size_t degrees;
} Wald;

/* The last of the `vectors`, which are rows, is b. The hypothesis is that its mean is some
 * combination of the others; with no others, that it is 0. `linear` is the fit that they are of. */
taut_status wald_test(const MatrixWork *work, const LinearPredictor *linear,
                      const Matrix *covariance, const Matrix *vectors, Wald *wald);

/* Why a test is undefined, for notes. */
const char *wald_failure(bool withdrawn);

/* The F statistic of every slope, from the inference's whole covariance. A note says why if it is
 * NaN. */
taut_status wald_of_slopes(const Job *job, const Fit *fit, const Inference *inference, double *f);

/* The Wald statistic of every slope under a sandwich C M C, from M's lower triangle alone.
 *
 * With the columns taken about their means, the slopes b have the covariance C M C among
 * themselves, and inverse(C) b is u = X'Wy. So the statistic is u' inverse(M) u. */
taut_status wald_of_meat(const Job *job, const SquaresFit *fit, const Matrix *meat, Arena *scratch,
                         double *statistic);

/* Makes the F statistic of so many slopes NaN if a standard error was withdrawn, and says why if it
 * is NaN. */
void vet_f_test(const Job *job, const Layout *layout, const Inference *inference, double slopes,
                double *f);
