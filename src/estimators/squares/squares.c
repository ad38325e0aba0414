#include "estimators/squares/squares.h"

#include "estimators/each/method.h"
#include "estimators/squares/dependence.h"
#include "estimators/squares/descent.h"
#include "estimators/squares/fitting.h"
#include "estimators/squares/likelihood.h"
#include "estimators/squares/robust.h"
#include "estimators/squares/variances.h"
#include "model/metrics.h"
#include "numeric/distributions.h"

enum { RESIDUAL_SD, ADJUSTED_R2, F_STATISTIC, F_P_VALUE, F_DEGREES, AIC, BIC, STATISTIC_COUNT };

typedef struct {
    SquaresFitting fitting;
    Pass log_weights; /* of the last fit, which is the one that is reported */
} GroupWork;

typedef struct {
    double log_weights;
    LossHistory descent;
} FitWork;

static taut_status plan(Job *job, FitGroup *group, Scan *scan) {
    GroupWork *work = group->work = NEW(job->scratch, GroupWork, 1);
    TRY(arena_check(job->scratch, job->error));
    work->fitting.reported = true;
    if (group->design->spec.weights) {
        work->log_weights =
            (Pass){.kind = &log_weights_pass, .request = &group->fits[group->count - 1].rows};
        work->fitting.companion = &work->log_weights;
    }
    return squares_plan(job, group, &work->fitting, scan);
}

static taut_status fit_group(Job *job, FitGroup *group) {
    GroupWork *work = group->work;
    FitWork *outcomes = NEW(job->scratch, FitWork, group->count);
    TRY(arena_check(job->scratch, job->error));
    TRY(squares_fit(job, group, &work->fitting));
    if (work->log_weights.state)
        outcomes[group->count - 1].log_weights = *(const double *)work->log_weights.state;
    for (Fit *fit = group->fits; fit < group->fits + group->count; fit++) {
        fit->predictor.inverse = fit->squares->solution.inverse;
        fit->predictor.residual_sum = fit->squares->solution.residual_sum.high;
        FitWork *outcome = fit->work = &outcomes[fit - group->fits];
        if (job->settings.gradient_descent)
            TRY(descend(job, fit, &outcome->descent));
    }
    return TAUT_OK;
}

/* The classical F test compares the fit with the mean or, without an intercept, with 0. */
static void summarise(const SquaresFit *fit, double log_weights, double *statistics) {
    const Layout *layout = &fit->linear.layout;
    double degrees = (double)fit->df_residual;
    Dd residual = fit->solution.residual_sum;
    Dd spread = normal_spread(fit, layout->count);
    Dd total = layout->intercept ? spread : normal_product(fit, layout->count, layout->count);

    statistics[RESIDUAL_SD] = sqrt(residual.high / degrees) / layout_target_scale(layout);
    InformationCriteria criteria = information_criteria(
        fit->row_count, (int64_t)fit->solution.rank,
        sqrt(residual.high / (double)fit->row_count) / layout_target_scale(layout), log_weights);
    statistics[AIC] = criteria.aic;
    statistics[BIC] = criteria.bic;
    if (spread.high > 0)
        statistics[ADJUSTED_R2] =
            1 - residual.high / spread.high * ((double)(fit->row_count - 1) / degrees);
    double slopes = statistics[F_DEGREES] = (double)fit->solution.rank - layout->intercept;
    if (slopes > 0 && residual.high > 0)
        statistics[F_STATISTIC] =
            fmax(dd_subtract(total, residual).high, 0) / slopes / (residual.high / degrees);
}

static taut_status add_std_errors(Job *job, const SquaresFit *fit, taut_model *model) {
    Inference *inference = &model->inference;
    if (inference->kind == &NO_STD_ERRORS)
        return TAUT_OK;
    if (fit->df_residual == 0) {
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "There are no standard errors: with as many coefficients as rows, the fit passes "
                  "through every row and says nothing about its own error.");
        return TAUT_OK;
    }
    SquaresStdErrors kind = (SquaresStdErrors)(inference->kind - SQUARES_STD_ERRORS);
    if (kind != SE_CLASSICAL)
        return robust_covariance(job, fit, kind, inference, &model->statistics[F_STATISTIC]);
    if (!fit->solution.inverse.places)
        inference->covariance = fit->solution.inverse.kept;
    inference->variance = fit->solution.residual_sum.high / (double)fit->df_residual;
    return variances_classical(job, fit, &inference->variances);
}

static taut_status infer(Job *job, const Fit *fit, taut_model *model) {
    const FitWork *work = fit->work;
    model->loss_history = work->descent.losses;
    model->loss_history_count = work->descent.count;
    explain_dependence(job, fit->squares);
    if (fit->squares->df_residual > 0)
        summarise(fit->squares, work->log_weights, model->statistics);
    TRY(add_std_errors(job, fit->squares, model));
    double *statistics = model->statistics;
    if (!isnan(statistics[F_STATISTIC]))
        statistics[F_P_VALUE] =
            f_upper_tail(statistics[F_STATISTIC], statistics[F_DEGREES], model->inference.degrees);
    return TAUT_OK;
}

/* They lack the MAE, which is not worth a pass. */
static bool training_errors(const Fit *fit, Loss loss, taut_metrics *metrics) {
    (void)loss;
    if (!fit->aliased)
        return false;
    const Layout *layout = &fit->predictor.linear.layout;
    Dd residual = fit->squares->solution.residual_sum;
    Dd spread = normal_spread(fit->squares, layout->count);
    *metrics = METRICS_UNDEFINED;
    metrics->rows = fit->row_count;
    metrics_set_squared_error(metrics, residual.high / fit->weight, layout_target_scale(layout));
    if (spread.high > 0)
        metrics->r2 = dd_subtract(spread, residual).high / spread.high;
    /* With an intercept the fit is never worse than the mean, whatever the rounding. */
    if (layout->intercept && (metrics->r2 < 0 || (fit->rank == 1 && metrics->r2 > 0)))
        metrics->r2 = 0;
    return true;
}

const StdErrorKind SQUARES_STD_ERRORS[] = {
    [SE_CLASSICAL] = {"classical", .assumes_equal_spread = true},
    [SE_HC1] = {"hc1", "The standard errors (hc1) allow for errors of unequal spread.",
                .reads_rows = true},
    [SE_HC3] = {"hc3", "The standard errors (hc3) allow for errors of unequal spread.",
                .reads_rows = true},
    [SE_CLUSTER] = {"cluster", .takes_column = true, .reads_rows = true},
    [SE_HAC] = {"hac", .goes_by_time = true, .reads_rows = true},
    {0},
};

static const char *const statistic_names[] = {
    [RESIDUAL_SD] = "residual_sd",
    [ADJUSTED_R2] = "adjusted_r2",
    [F_STATISTIC] = "f_statistic",
    [F_P_VALUE] = "f_p_value",
    [F_DEGREES] = "f_degrees",
    [AIC] = "aic",
    [BIC] = "bic",
    [STATISTIC_COUNT] = NULL,
};

const Estimator LEAST_SQUARES = {
    .name = "squared",
    .title = "least squares",
    .centre = "mean",
    .measure = &MEASURE_RMSE,
    .quantile = NAN,
    .std_errors = SQUARES_STD_ERRORS,
    .takes_solver = true,
    .has_leverages = true,
    .statistics = statistic_names,
    .each = &LEVEL_SQUARES,
    .plan = plan,
    .fit = fit_group,
    .infer = infer,
    .training_errors = training_errors,
};
