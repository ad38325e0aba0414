#include "estimators/penalized/penalized.h"
#include "estimators/quantile/quantile.h"
#include "estimators/squares/squares.h"

const Estimator *const ESTIMATORS[] = {&LEAST_SQUARES, &LEAST_ABSOLUTE, &QUANTILE, NULL};

const Estimator *const PENALIZED[] = {&RIDGE, &LASSO, &ELASTIC_NET, NULL};
