/* What --anova, --hypothesis and --covariance ask of a model, whatever its method. */
#pragma once

#include "estimators/squares/wald.h"
#include "evaluate/result.h"

/* For a result whose model was made from `fit`. */
taut_status run_tests(Job *job, const Fit *fit, taut_result *result);

/* ---- Its parts ------------------------------------------------------------------------------ */

/* Both fill in all but the name. They give NaN if the model has no covariance, and otherwise set
 * `failure` to the reason for a NaN. */
taut_status test_term(const MatrixWork *work, const taut_model *model, const Fit *fit, size_t term,
                      taut_test *test, const char **failure);
taut_status test_hypothesis(const MatrixWork *work, const taut_model *model, const char *text,
                            taut_test *test, const char **failure);

static inline taut_test test_undefined(const taut_model *model, size_t degrees) {
    return (taut_test){NULL, NAN, NAN, NAN, (double)degrees, model->inference.degrees, NAN};
}

void test_conclude(const taut_model *model, Dd wald, taut_test *test, const char **failure);
