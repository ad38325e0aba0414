#include "estimators/quantile/quantile.h"
#include "estimators/squares/squares.h"

const Estimator *const ESTIMATORS[] = {&LEAST_SQUARES, &LEAST_ABSOLUTE, &QUANTILE, NULL};
