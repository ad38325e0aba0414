/* The measures of error that are in the target's units. Each is the mean of some loss of a row, or
 * the root of that. */
#pragma once

#include "base/text.h"
#include "kernels/algebra.h"

/* squared * e * e + absolute * |e| + plain * e, for an error e. */
typedef struct {
    double squared, absolute, plain;
} RowLoss;

static inline double row_loss(RowLoss loss, double error) {
    return (loss.squared * error + loss.plain) * error + loss.absolute * fabs(error);
}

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
