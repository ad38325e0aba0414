#include "testing.h"

#include "jobs/options.h"

static size_t size_of_field(const taut_option *option) {
    switch (option->type) {
    case TAUT_OPTION_FLAG:
        return sizeof(bool);
    case TAUT_OPTION_SHARE:
    case TAUT_OPTION_AMOUNT:
    case TAUT_OPTION_SEED:
        return sizeof(double);
    case TAUT_OPTION_SWITCH:
    case TAUT_OPTION_THREADS:
        return sizeof(int);
    case TAUT_OPTION_REPEATED:
    case TAUT_OPTION_OUTPUT:
        return option->size;
    default:
        return sizeof(const char *);
    }
}

static void each_row_has_a_field_of_its_own_that_suits_its_type(void **state) {
    (void)state;
    const taut_option *option = NULL;
    for (size_t i = 0; (option = taut_option_at(i)); i++) {
        assert_int_equal(option->value == NULL, option->type == TAUT_OPTION_FLAG);
        assert_int_equal(option->jobs & option->refused_by, 0);
        if (option->size == 0)
            continue;
        assert_int_equal(option->size, size_of_field(option));
        for (size_t other = 0; other < i; other++)
            assert_true(taut_option_at(other)->size == 0 ||
                        taut_option_at(other)->offset != option->offset);
    }
}

static void one_struct_serves_several_jobs(void **state) {
    (void)state;
    taut_options options = {
        .loss = "absolute", .time = "Date", .test = "20%", .interval = true, .na = {"?"}};
    taut_error error;
    for (taut_job job = 0; job < TAUT_JOB_COUNT; job++) {
        assert_int_equal(options_check(job, &options, &error), TAUT_OK);
        assert_int_equal(options_check(job, NULL, &error), TAUT_OK);
    }
    options.by = "Shop";
    assert_int_equal(options_check(TAUT_JOB_FIT, &options, &error), TAUT_OK);
    assert_int_equal(options_check(TAUT_JOB_COMPARE, &options, &error), TAUT_BAD_USAGE);
    assert_string_equal(error.message, "--by does not apply to compare");
    assert_string_equal(error.hint, "it is for: evaluate, score");
}

static void only_flags_numbers_and_strings_are_set_from_text(void **state) {
    (void)state;
    taut_options options = {0};
    taut_error error;
    assert_int_equal(taut_options_set(&options, "test_from", "5", &error), TAUT_OK);
    assert_int_equal(taut_options_set(&options, "no-header", NULL, &error), TAUT_OK);
    assert_string_equal(options.test_from, "5");
    assert_true(options.no_header);
    static const char *const others[] = {"test-file", "output", "save", "target", "tes", "tests"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_int_equal(taut_options_set(&options, others[i], "x", &error), TAUT_BAD_USAGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_has_a_field_of_its_own_that_suits_its_type),
        cmocka_unit_test(one_struct_serves_several_jobs),
        cmocka_unit_test(only_flags_numbers_and_strings_are_set_from_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
