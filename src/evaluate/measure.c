#include "evaluate/measure.h"

static const Measure measures[] = {
    [LOSS_SQUARED] = {LOSS_SQUARED, "rmse", "RMSE", "typical error (RMSE)",
                      offsetof(taut_metrics, rmse)},
    [LOSS_ABSOLUTE] = {LOSS_ABSOLUTE, "mae", "MAE", "mean absolute error (MAE)",
                       offsetof(taut_metrics, mae)},
    [LOSS_QUANTILE] = {LOSS_QUANTILE, "check", "check loss", "mean check loss",
                       offsetof(taut_metrics, check)},
};

const Measure *measure_of_loss(Loss loss) {
    return &measures[loss.kind];
}

const Measure *measure_named(const char *option) {
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (strcmp(measures[i].option, option) == 0)
            return &measures[i];
    return NULL;
}

double measure_in(const Measure *measure, const taut_metrics *metrics) {
    double value = 0;
    memcpy(&value, (const char *)metrics + measure->offset, sizeof value);
    return value;
}
