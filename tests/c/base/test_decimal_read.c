#include "base/decimal.h"
#include "base/hash.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static Dd expect_strtod(const char *text) {
    Dd value = {0};
    double expected = strtod(text, NULL);
    assert_true(decimal_read(text_of(text), &value));
    assert_memory_equal(&value.high, &expected, sizeof expected);
    return value;
}

static void hard_cases_round_as_strtod_does(void **state) {
    (void)state;
    const char *cases[] = {"0",
                           "-0",
                           "-0.0e99999999999999999999",
                           "5.",
                           ".5",
                           "+1E+2",
                           "1e23",
                           "9007199254740993",
                           "9007199254740993.0000000000000000000000000000000000000001",
                           "2.2250738585072011e-308",
                           "2.2250738585072014e-308",
                           "4.9e-324",
                           "2.4703282292062327e-324",
                           "2.4703282292062328e-324",
                           "1.7976931348623158e308",
                           "1.7976931348623159e308",
                           "1e400",
                           "1e-400",
                           "-Inf",
                           "infinity"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_strtod(cases[i]);

    char tie[2000];
    print_to(tie, sizeof tie, "9007199254740993.%01900d", 0);
    expect_strtod(tie);
    print_to(tie, sizeof tie, "9007199254740993.%01900d", 1);
    expect_strtod(tie);
}

static void random_numbers_round_as_strtod_does(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 100000; i++) {
        double value = ldexp(hash_to_unit(hash_number(1, i)), (int)(i % 2100) - 1075);
        long double midpoint = ((long double)value + nextafter(value, INFINITY)) / 2;
        char text[128];
        print_to(text, sizeof text, "%.*Le", (int)(hash_number(2, i) % 45), midpoint);
        expect_strtod(text);
    }
}

/* The text is a whole double and a fraction, each printed exactly. */
static void low_words_hold_what_rounding_lost(void **state) {
    (void)state;
    assert_true(expect_strtod("1700000000000000001").low == 1);
    assert_true(expect_strtod("-18446744073709551617").low == -1);
    assert_true(expect_strtod("0.375").low == 0);
    for (uint64_t i = 0; i < 10000; i++) {
        double whole = (double)(hash_number(3, i) >> 11 | UINT64_C(1) << 52);
        double fraction = hash_to_unit(hash_number(4, i)) * 0.49;
        char places[80];
        char text[128];
        print_to(places, sizeof places, "%.60f", fraction);
        print_to(text, sizeof text, "%.0f%s", whole, places + 1);
        assert_true(fabs(expect_strtod(text).low - fraction) < 1e-31 * whole);
    }
}

static void other_text_is_refused(void **state) {
    (void)state;
    const char *cases[] = {"",   "-",  ".",   "e5",   "1e",  "1e+",  "1.2.3",
                           " 1", "1 ", "nan", "0x10", "1,5", "infi", "--1"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_false(decimal_read(text_of(cases[i]), &(Dd){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_cases_round_as_strtod_does),
        cmocka_unit_test(random_numbers_round_as_strtod_does),
        cmocka_unit_test(low_words_hold_what_rounding_lost),
        cmocka_unit_test(other_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
