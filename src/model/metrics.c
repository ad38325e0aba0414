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

taut_metrics metrics_with_unscored(const Errors *errors, double quantile, double scale) {
    if (errors->unscored == 0)
        return METRICS_UNDEFINED;
    ErrorSums sums = errors->model;
    error_sums_add(&sums, errors->baseline_of_unscored);
    return metrics_of(&(Errors){.rows = errors->rows + errors->unscored}, sums, quantile, scale);
}

taut_metrics metrics_of_held_out(const Errors *errors, double quantile, double scale) {
    taut_metrics metrics = metrics_of(errors, errors->model, quantile, scale);
    metrics.rmse_with_unscored = metrics_with_unscored(errors, quantile, scale).rmse;
    if (errors->rows == 0)
        return metrics;
    metrics.bias = errors->model.sum / errors->model.weight / scale;
    if (errors->target_size > 0)
        metrics.wape = errors->model.absolute / errors->target_size;
    if (!isnan(quantile))
        metrics.below = (double)(errors->rows - errors->above) / (double)errors->rows;
    return metrics;
}
