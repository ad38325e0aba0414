/* The measures of error that are in the target's units. Each is the mean of some loss of a row, or
 * the root of that. */
#pragma once

#include "base/text.h"
#include "kernels/algebra.h"
#include "kernels/summary.h"

double total_loss(RowLoss loss, ErrorSums sums);

typedef struct {
    const char *option;  /* "rmse" */
    const char *heading; /* "RMSE" */
    const char *meaning; /* "typical error (RMSE)" */
    size_t offset;       /* in taut_metrics */
    RowLoss loss;
    bool is_root;
    bool has_quantile; /* which tilts the loss */
} Measure;

extern const Measure MEASURE_RMSE, MEASURE_MAE, MEASURE_CHECK;

/* By its `option`, or NULL. */
const Measure *measure_named(const char *option);

RowLoss measure_row_loss(const Measure *measure, double quantile);

double measure_in(const Measure *measure, const taut_metrics *metrics);
