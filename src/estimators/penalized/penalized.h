/* Ridge, the lasso and the elastic net (Zou and Hastie, 2005). They minimise
 *
 *     MSE / 2 + lambda * (alpha * sum |b| + (1 - alpha) * sum b² / 2)
 *
 * where b is per standard deviation of a number, and per unit of an indicator.
 *
 *   folds.h      cuts a fit's rows into segments, for the folds that tune lambda
 *   gathering.h  reads the rows, in one pass
 *   segments.h   keeps each segment's means and products
 *   training.h   joins some segments into a standardised problem
 *   path.h       solves that at each lambda
 *   tuning.h     chooses lambda, and checks the optimum
 *   outcome.h    turns that into a Fit */
#pragma once

#include "model/estimator.h"

extern const Estimator RIDGE, LASSO, ELASTIC_NET;
