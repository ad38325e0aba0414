#include "model/row_measures.h"

#include "base/ascii.h"
#include "design/leverage.h"
#include "design/reported.h"
#include "model/covariance.h"
#include "model/explain.h"
#include "model/saved_intervals.h"
#include "numeric/distributions.h"

const char *const ROW_QUANTITY_NAMES[] = {"prediction", "residual", "leverage"};

taut_status row_quantity_parse(const taut_options *options, RowQuantity *quantity,
                               taut_error *error) {
    Text name = text_of(options->quantity ? options->quantity : *ROW_QUANTITY_NAMES);
    for (*quantity = 0; !is_word(name, ROW_QUANTITY_NAMES[*quantity]);)
        if (++*quantity == QUANTITY_COUNT)
            return FAIL(error, TAUT_BAD_USAGE,
                        "--quantity is prediction, residual or leverage, not \"%s\"",
                        options->quantity);
    if (options->interval && *quantity != GIVE_PREDICTION)
        return FAIL(error, TAUT_BAD_USAGE, "--interval is for predictions, not for a %s",
                    ROW_QUANTITY_NAMES[*quantity]);
    return TAUT_OK;
}

static taut_status check_inverse(const Job *job, const taut_model *model) {
    const Predictor *predictor = &model->predictor;
    bool interval = job->options.interval;
    const char *what = interval ? "intervals" : "leverages";
    if (!model->loss.estimator->has_leverages)
        return FAIL(job->error, TAUT_BAD_MODEL,
                    "%s is for least squares, and this model was fitted with the %s loss\n%s",
                    interval ? "--interval" : "leverage", model->loss.estimator->name,
                    interval ? "for an interval, predict from a pair of fits: --quantile 0.05 and "
                               "--quantile 0.95"
                             : "");
    if (model->given || predictor->df_residual == 0)
        return FAIL(job->error, TAUT_BAD_MODEL, "this model has no %s, because %s", what,
                    model->given ? "its coefficients were given, not fitted"
                                 : "it has as many coefficients as it had rows");
    if (!predictor_has_intervals(predictor))
        return FAIL(job->error, TAUT_BAD_MODEL,
                    "this model was saved without what %s need: it has more than %s coefficients, "
                    "and they are not mostly one factor's",
                    what, grouped(WIDEST_SAVED_INTERVALS).text);
    return TAUT_OK;
}

static taut_status check_weights(const Job *job, const taut_model *model) {
    const char *weights = model->design->spec.weights;
    const taut_source *source = job->executor.source;
    size_t column = 0;
    if (!weights || schema_find(&source->schema, weights, &column, job->error) != TAUT_BAD_FORMULA)
        return TAUT_OK;
    bool interval = job->options.interval;
    return FAIL_TABLE(
        &job->executor,
        "there is no column \"%s\", and %s depends on the row's weight\nadd the weights%s", weights,
        interval ? "an interval's width" : "a leverage",
        interval ? ", or predict without --interval" : "");
}

/* A row's leverage under the covariance, in place of the inverse, is its prediction's variance. */
static taut_status take_covariance(const Job *job, const taut_model *model, double level,
                                   Predictor *predictor) {
    const Inference *inference = &model->inference;
    size_t count = model_layout(model)->count;
    Team team = job_team(job);
    Matrix covariance;
    TRY(covariance_require(model, "--interval=mean", job->error));
    TRY(covariance_of_columns(&(MatrixWork){job->scratch, &team, job->error}, model, NULL, count,
                              &covariance));
    const char *withdrawn = NULL;
    for (size_t j = 0; j < count; j++) {
        if (covariance_is_withdrawn(model, j)) {
            matrix_set(&covariance, j, j, dd(NAN));
            withdrawn = model->coefficients[j].name;
        }
    }
    if (withdrawn)
        notes_add(job->notes, NOTE_NO_INTERVALS,
                  "A row has no interval if it rests on a coefficient that has no standard error, "
                  "such as %s.",
                  withdrawn);
    double reach = t_quantile((1 + level) / 2, inference->degrees) * sqrt(inference->variance);
    predictor->inverse = inverse_of_matrix(covariance);
    /* What --impute has to guess is measured against this. */
    predictor->residual_sum = inference->variance * (double)predictor->df_residual;
    predictor->reaches = NEW_COPY(job->scratch, double, &reach, 1);
    return arena_check(job->scratch, job->error);
}

taut_status row_measures_plan(const Job *job, const taut_model *model, Predictor *predictor) {
    const Estimator *estimator = model->loss.estimator;
    const StdErrorKind *kind = model->inference.kind;
    double level = job->options.level > 0 ? job->options.level : model->level;
    if (estimator->why_no_intervals)
        return FAIL(job->error, TAUT_BAD_MODEL, "this model has no %s, because %s\n%s",
                    job->options.interval ? "intervals" : "leverages", estimator->why_no_intervals,
                    estimator->instead_of_intervals);
    *predictor = model->predictor;
    predictor->for_mean = job->options.interval == TAUT_MEAN_INTERVAL;
    bool classical =
        estimator->has_leverages && (kind->assumes_equal_spread || kind == &NO_STD_ERRORS);
    if (predictor->for_mean && !classical)
        return take_covariance(job, model, level, predictor);
    TRY(check_inverse(job, model));
    if (!predictor->for_mean)
        TRY(check_weights(job, model));
    TRY(predictor_prepare_intervals(job->scratch, predictor, level, job->error));
    Team team = job_team(job);
    return inverse_expand(job->scratch, &predictor->inverse, &team, job->error);
}

static void find_residuals(const Predictor *predictor, const Rows *rows, double *out) {
    linear_residuals(&predictor->linear, rows->design, rows, out);
    residuals_to_reported(&predictor->linear, rows, out);
    double scale = predictor_scale(predictor);
    for (size_t row = 0; scale != 1 && row < rows->count; row++)
        out[row] /= scale;
}

/* A row without a prediction has no leverage. */
static void find_hat_values(const Predictor *predictor, const Rows *rows, double *out) {
    double heights[BATCH_ROWS];
    linear_predictions(&predictor->linear, rows->design, rows, heights);
    leverage_of_rows(&predictor->linear, &predictor->inverse, rows->design, rows, out);
    for (size_t row = 0; row < rows->count; row++)
        out[row] = isnan(heights[row]) ? NAN : out[row] * row_weight(rows, row);
}

void row_quantity_find(RowQuantity quantity, const Predictor *predictor, const Rows *rows,
                       double *out) {
    if (quantity == GIVE_RESIDUAL)
        find_residuals(predictor, rows, out);
    else if (quantity == GIVE_LEVERAGE)
        find_hat_values(predictor, rows, out);
    else
        reported_predictions(&predictor->linear, rows, out);
}
