#include "evaluate/metrics.h"

#include "estimators/squares/normal.h"

static const taut_metrics UNDEFINED = {.mse = NAN,
                                       .rmse = NAN,
                                       .mae = NAN,
                                       .check = NAN,
                                       .r2 = NAN,
                                       .skill = NAN,
                                       .rmse_low = NAN,
                                       .rmse_high = NAN,
                                       .coverage = NAN};

Scores scores_undefined(void) {
    return (Scores){UNDEFINED, UNDEFINED, UNDEFINED, NAN, {NAN, NAN}, {NAN, NAN}};
}

static void set_squared_error(taut_metrics *metrics, double mean_square, double scale) {
    metrics->mse = mean_square / scale / scale;
    metrics->rmse = sqrt(mean_square) / scale;
}

static double total_loss(Loss loss, ErrorSums sums) {
    if (loss.kind == LOSS_SQUARED)
        return sums.squares;
    return (sums.absolute + (2 * loss.quantile - 1) * sums.sum) / 2;
}

static taut_metrics metrics_of(const Errors *errors, ErrorSums sums, Loss loss, double scale) {
    taut_metrics metrics = UNDEFINED;
    metrics.rows = errors->rows;
    metrics.unscored = errors->unscored;
    if (errors->rows == 0)
        return metrics;
    set_squared_error(&metrics, sums.squares / sums.weight, scale);
    metrics.mae = sums.absolute / sums.weight / scale;
    if (loss.kind != LOSS_SQUARED)
        metrics.check = total_loss(loss, sums) / sums.weight / scale;
    if (errors->spread > 0)
        metrics.r2 = 1 - sums.squares / errors->spread;
    return metrics;
}

static KeyRange keys_of(const Errors *errors) {
    return errors_are_empty(errors) ? (KeyRange){NAN, NAN}
                                    : (KeyRange){errors->first_key, errors->last_key};
}

Scores scores_of(const Design *design, const Fit *fit, const Errors *errors) {
    double scale = design_target(design)->scale;
    const Errors *train = &errors[ROLE_TRAIN];
    const Errors *test = &errors[ROLE_TEST];
    Scores scores = {
        .train = metrics_of(train, train->model, fit->loss, scale),
        .test = metrics_of(test, test->model, fit->loss, scale),
        .baseline = metrics_of(test, test->baseline, fit->loss, scale),
        .baseline_prediction = fit->baseline.high / scale,
        .train_keys = keys_of(train),
        .test_keys = keys_of(test),
    };
    double baseline_loss = total_loss(fit->loss, test->baseline);
    if (baseline_loss > 0)
        scores.test.skill = 1 - total_loss(fit->loss, test->model) / baseline_loss;
    return scores;
}

taut_metrics metrics_of_squares(const Design *design, const Fit *fit) {
    taut_metrics metrics = UNDEFINED;
    Dd residual = fit->squares.residual_sum;
    Dd spread = normal_spread(fit, fit->linear.layout.count);
    double weight = gram_weight(fit->gram).high;
    metrics.rows = fit->row_count;
    set_squared_error(&metrics, residual.high / weight, design_target(design)->scale);
    if (spread.high > 0)
        metrics.r2 = dd_subtract(spread, residual).high / spread.high;
    /* With an intercept the fit is never worse than the mean, whatever the rounding. */
    if (fit->linear.layout.intercept &&
        (metrics.r2 < 0 || (fit->squares.rank == 1 && metrics.r2 > 0)))
        metrics.r2 = 0;
    return metrics;
}
