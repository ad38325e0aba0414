#include "model/metrics.h"

const taut_metrics METRICS_UNDEFINED = {
    .mse = NAN,
    .rmse = NAN,
    .mae = NAN,
    .check = NAN,
    .r2 = NAN,
    .skill = NAN,
    .rmse_low = NAN,
    .rmse_high = NAN,
    .coverage = NAN,
    .below = NAN,
    .bias = NAN,
    .wape = NAN,
    .rmse_with_unscored = NAN,
};

void metrics_set_squared_error(taut_metrics *metrics, double mean_square, double scale) {
    metrics->mse = mean_square / scale / scale;
    metrics->rmse = sqrt(mean_square) / scale;
}

taut_metrics metrics_of(const Errors *errors, ErrorSums sums, double quantile, double scale) {
    taut_metrics metrics = METRICS_UNDEFINED;
    metrics.rows = errors->rows;
    metrics.unscored = errors->unscored;
    if (errors->rows == 0)
        return metrics;
    metrics_set_squared_error(&metrics, sums.squares / sums.weight, scale);
    metrics.mae = sums.absolute / sums.weight / scale;
    metrics.check =
        total_loss(measure_row_loss(&MEASURE_CHECK, quantile), sums) / sums.weight / scale;
    if (errors->target.squares > 0)
        metrics.r2 = 1 - sums.squares / errors->target.squares;
    return metrics;
}
