/* What an embedder reads without JSON: the covariance, the tests and the folds. */
#include "testing.h"

#include "base/buffer.h"

#include <math.h>

enum { ROWS = 6 };

/* The means of two groups of three are 2 and 7, and the residual variance is (2 + 8) / 4. */
static const double TARGETS[ROWS] = {1, 5, 2, 7, 3, 9};
static const char *const GROUPS[ROWS] = {"a", "b", "a", "b", "a", "b"};
static const double MEAN_VARIANCE = 2.5 / 3;

static void assert_near(double actual, double expected) {
    if (!(fabs(actual - expected) <= 1e-12))
        fail_msg("%.17g is not %.17g", actual, expected);
}

typedef taut_status Job(taut_source *, const char *, const taut_options *, taut_result **,
                        taut_error *);

static taut_result *run(Job *job, taut_options options) {
    const taut_array columns[] = {{.name = "y", .data = TARGETS},
                                  {.name = "g", .data = GROUPS, .element = TAUT_STRING}};
    taut_source *source = NULL;
    taut_result *result = NULL;
    taut_error error;
    assert_int_equal(taut_source_from_arrays(columns, 2, ROWS, &source, &error), TAUT_OK);
    assert_int_equal(job(source, "y ~ g", &options, &result, &error), TAUT_OK);
    taut_source_free(source);
    return result;
}

static void a_result_lists_its_tests(void **state) {
    (void)state;
    taut_result *result = run(taut_fit, (taut_options){.anova = true, .hypothesis = {"g[b] = 1"}});
    size_t count = 0;
    const taut_test *term = taut_result_anova(result, &count);
    assert_int_equal(count, 1);
    assert_string_equal(term->name, "g");
    assert_near(term->f, 25 / (2 * MEAN_VARIANCE));
    assert_near(term->p_value, taut_model_statistic(taut_result_model(result), "f_p_value"));
    const taut_test *claim = taut_result_hypotheses(result, &count);
    assert_int_equal(count, 1);
    assert_near(claim->estimate, 4);
    assert_near(claim->df_denominator, 4);
    assert_int_equal(taut_result_fold_count(result), 0);
    taut_result_free(result);
}

static int append(void *buffer, const char *bytes, size_t length) {
    buffer_append(buffer, bytes, length);
    return 0;
}

/* The variances of the two groups' means give all the rest. */
static void check_model(const taut_model *model, double first, double second) {
    double covariance[2][2];
    taut_test test;
    taut_error error;
    assert_int_equal(taut_model_covariance(model, *covariance, &error), TAUT_OK);
    assert_near(covariance[0][0], first);
    assert_near(covariance[0][1], -first);
    assert_near(covariance[1][1], first + second);
    assert_int_equal(taut_model_test(model, "(Intercept) + g[b] = 6", &test, &error), TAUT_OK);
    assert_near(test.estimate, 1);
    assert_near(test.std_error, sqrt(second));
    assert_int_equal(taut_model_test(model, "g[c]", &test, &error), TAUT_BAD_FORMULA);
}

static void check_fitted_and_loaded(const char *se, double first, double second) {
    taut_result *result = run(taut_fit, (taut_options){.se = se});
    Arena arena = {0};
    Buffer saved = {.arena = &arena};
    taut_model *loaded = NULL;
    taut_error error;
    check_model(taut_result_model(result), first, second);
    assert_false(
        taut_model_write(taut_result_model(result), (taut_writer){append, &saved}, &error));
    taut_result_free(result);
    assert_false(taut_model_read(saved.bytes, saved.length, &loaded, &error));
    check_model(loaded, first, second);
    taut_model_free(loaded);
    arena_free(&arena);
}

static void a_model_can_be_tested_later(void **state) {
    (void)state;
    check_fitted_and_loaded("classical", MEAN_VARIANCE, MEAN_VARIANCE);
    check_fitted_and_loaded("hc1", 2.0 / 9 * 6 / 4, 8.0 / 9 * 6 / 4);

    taut_result *result = run(taut_fit, (taut_options){.se = "none"});
    taut_error error;
    assert_int_equal(taut_model_covariance(taut_result_model(result), (double[4]){0}, &error),
                     TAUT_BAD_MODEL);
    assert_contains(error.hint, "--se none");
    taut_result_free(result);
}

static void each_fold_has_its_errors(void **state) {
    (void)state;
    taut_result *result =
        run(taut_evaluate, (taut_options){.last = true, .folds = "2", .test = "1"});
    assert_int_equal(taut_result_fold_count(result), 2);
    assert_near(taut_result_fold(result, 0, TAUT_TEST)->rmse, 3 - 1.5);
    assert_near(taut_result_fold(result, 1, TAUT_TEST)->rmse, 9 - 6);
    assert_int_equal(taut_result_fold(result, 1, TAUT_TRAIN)->rows, 5);
    assert_null(taut_result_fold(result, 2, TAUT_TEST));
    taut_result_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_lists_its_tests),
        cmocka_unit_test(a_model_can_be_tested_later),
        cmocka_unit_test(each_fold_has_its_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
