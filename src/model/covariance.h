/* The covariance V of a model's working coefficients, whatever its method and its kind of standard
 * error. It is to be multiplied by Inference.variance.
 *
 * Beside a factor of many levels, V is far larger than the fit. Least squares then keeps it as the
 * predictor's inverse C, or as C M C, and only what is asked for is multiplied out. */
#pragma once

#include "model/model.h"

/* Beyond this, a covariance that is not classical costs more than the fit. */
enum { MOST_TESTED_COLUMNS = 1000 };

static inline bool job_asks_for_tests(const Job *job) {
    return job->options.anova || job->options.hypothesis[0] || job->options.covariance;
}

/* Whether an estimator is to leave the covariance of so many columns in the model. */
static inline bool covariance_is_kept(const Job *job, size_t columns) {
    return columns <= MOST_TESTED_COLUMNS || job_asks_for_tests(job);
}

bool model_has_covariance(const taut_model *model);

/* Fails unless it has, with the reason. `purpose` is what needs it: "--anova". */
taut_status covariance_require(const taut_model *model, const char *purpose, taut_error *error);

/* An estimate whose standard error is undefined has entries in V, but they mean nothing. */
static inline bool covariance_is_withdrawn(const taut_model *model, size_t column) {
    return !isnan(model->coefficients[column].estimate) &&
           isnan(model->coefficients[column].std_error);
}

/* Where matrices are worked out. */
typedef struct {
    Arena *arena;
    Team *team; /* optional */
    taut_error *error;
} MatrixWork;

/* C R', with a column for each of the rows R. */
taut_status inverse_times_rows(const MatrixWork *work, const Inverse *inverse, Sparse rows,
                               bool precise, Matrix *product);

/* R V R', for a model that has a covariance. */
taut_status covariance_of_rows(const MatrixWork *work, const taut_model *model, Sparse rows,
                               Matrix *covariance);

/* The same for the coefficients in `columns` or, if that is NULL, the first `count`. */
taut_status covariance_of_columns(const MatrixWork *work, const taut_model *model,
                                  const size_t *columns, size_t count, Matrix *covariance);

/* The row that gives the same combination of working coefficients as `weights` gives of the scaled
 * ones, whose intercept is the prediction at the origin. See arena_check. */
SparseRow working_row(Arena *arena, const Layout *layout, const Dd *weights);

/* As taut_model_covariance. */
taut_status covariance_for_users(const MatrixWork *work, const taut_model *model, double *out);
