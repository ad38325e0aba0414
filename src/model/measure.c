#include "model/measure.h"

const Measure MEASURE_RMSE = {
    "rmse",         "RMSE", "typical error (RMSE)", offsetof(taut_metrics, rmse), .loss.squared = 1,
    .is_root = true};
const Measure MEASURE_MAE = {"mae", "MAE", "mean absolute error (MAE)", offsetof(taut_metrics, mae),
                             .loss.absolute = 1};
const Measure MEASURE_CHECK = {"check",
                               "check loss",
                               "mean check loss",
                               offsetof(taut_metrics, check),
                               .loss.absolute = 0.5,
                               .has_quantile = true};

const Measure *measure_named(const char *option) {
    static const Measure *const measures[] = {&MEASURE_RMSE, &MEASURE_MAE, &MEASURE_CHECK};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (strcmp(measures[i]->option, option) == 0)
            return measures[i];
    return NULL;
}

RowLoss measure_row_loss(const Measure *measure, double quantile) {
    RowLoss loss = measure->loss;
    loss.plain = measure->has_quantile ? quantile - 0.5 : 0;
    return loss;
}

/* The squares may have overflowed where the others have not. */
double total_loss(RowLoss loss, ErrorSums sums) {
    return (loss.squared != 0 ? loss.squared * sums.squares : 0) + loss.absolute * sums.absolute +
           loss.plain * sums.sum;
}

double measure_in(const Measure *measure, const taut_metrics *metrics) {
    double value = 0;
    memcpy(&value, (const char *)metrics + measure->offset, sizeof value);
    return value;
}
