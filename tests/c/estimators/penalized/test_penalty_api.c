/* Penalties through the public API. tests/cli/test_penalties.py judges the numbers in depth. */
#include "taut.h"

#include "testing.h"

/* The columns are orthogonal, with means of 0 and variances of 1, and y = 5 + 3a + b / 2. */
static const double a[] = {1, 1, -1, -1, 1, 1, -1, -1};
static const double b[] = {1, -1, 1, -1, 1, -1, 1, -1};
static const double y[] = {8.5, 7.5, 2.5, 1.5, 8.5, 7.5, 2.5, 1.5};

static taut_result *fit(taut_options options) {
    const taut_array columns[] = {{.data = a}, {.data = b}, {.data = y}};
    taut_problem problem = {.columns = columns, .column_count = 3, .rows = 8};
    taut_result *result = NULL;
    taut_error error;
    assert_int_equal(taut_fit_arrays(&problem, &options, &result, &error), TAUT_OK);
    return result;
}

static void orthogonal_columns_are_thresholded_and_shrunk(void **state) {
    (void)state;
    taut_result *result = fit((taut_options){.penalty = "elastic", .alpha = 0.75, .lambda = "1"});
    size_t count = 0;
    const taut_coefficient *coefficients = taut_result_coefficients(result, &count);
    const taut_penalty *penalty = taut_model_penalty(taut_result_model(result));
    assert_close(coefficients[0].estimate, 5, 1e-15);
    assert_close(coefficients[1].estimate, (3 - 0.75) / 1.25, 1e-15);
    assert_close(coefficients[2].estimate, 0, 0);
    assert_true(isnan(coefficients[1].std_error));
    assert_string_equal(penalty->kind, "elastic");
    assert_int_equal(penalty->nonzero, 1);
    assert_null(penalty->path);
    taut_result_free(result);
}

static void a_tuned_penalty_gives_its_path(void **state) {
    (void)state;
    taut_result *result = fit((taut_options){.penalty = "lasso"});
    const taut_penalty *penalty = taut_model_penalty(taut_result_model(result));
    assert_int_equal(penalty->folds, 8);
    assert_int_equal(penalty->step_count, 100);
    assert_close(penalty->path[0].lambda, 3, 1e-15);
    assert_close(penalty->lambda, 3e-4, 1e-15);
    assert_int_equal(penalty->path[99].nonzero, 2);
    taut_result_free(result);
}

/* So one struct can serve taut_fit and taut_evaluate. Front ends ask, and refuse. */
static void a_fit_that_tunes_nothing_ignores_the_split(void **state) {
    (void)state;
    taut_options options = {.random = true, .last = true};
    taut_error error;
    taut_result *result = fit(options);
    assert_null(taut_model_penalty(taut_result_model(result)));
    taut_result_free(result);
    assert_int_equal(taut_options_check_idle(&options, TAUT_JOB_EVALUATE, &error), TAUT_OK);
    assert_int_equal(taut_options_check_idle(&options, TAUT_JOB_FIT, &error), TAUT_BAD_USAGE);
    options.penalty = "ridge";
    assert_int_equal(taut_options_check_idle(&options, TAUT_JOB_FIT, &error), TAUT_OK);
    options.lambda = "0.1";
    assert_int_equal(taut_options_check_idle(&options, TAUT_JOB_FIT, &error), TAUT_BAD_USAGE);
    taut_result_free(fit(options));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orthogonal_columns_are_thresholded_and_shrunk),
        cmocka_unit_test(a_tuned_penalty_gives_its_path),
        cmocka_unit_test(a_fit_that_tunes_nothing_ignores_the_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
