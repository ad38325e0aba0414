#include "testing.h"

#include "base/decimal.h"
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>

/* The digits from the first that is not 0 to the last. */
static int significant_digits(const char *text, char *digits) {
    int count = 0;
    for (; *text && *text != 'e'; text++)
        if (*text >= (count ? '0' : '1') && *text <= '9')
            digits[count++] = *text;
    while (count > 0 && digits[count - 1] == '0')
        count--;
    digits[count] = '\0';
    return count;
}

/* It reads back, printf cannot do that with a digit less, and it is printf's answer if that does.
 */
static void check_against_printf(double value) {
    char text[DECIMAL_CAPACITY];
    char digits[DECIMAL_CAPACITY];
    char rival[DECIMAL_CAPACITY];
    char rival_digits[DECIMAL_CAPACITY];
    size_t length = decimal_write(value, text);
    assert_int_equal(length, strlen(text));
    assert_close(strtod(text, NULL), value, 0);
    int count = significant_digits(text, digits);
    if (count > 1) {
        snprintf(rival, sizeof rival, "%.*e", count - 2, value);
        assert_true(strtod(rival, NULL) != value);
    }
    snprintf(rival, sizeof rival, "%.*e", count - 1, value);
    significant_digits(rival, rival_digits);
    if (strtod(rival, NULL) == value)
        assert_string_equal(digits, rival_digits);
}

static void random_numbers_get_their_shortest_digits(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 30000; i++) {
        double unit = hash_to_unit(hash_number(1, i));
        check_against_printf(ldexp(1 + unit, (int)(i % 110) - 50));
        check_against_printf(-rint(1e6 * unit + 1) / 1000);
        check_against_printf(ldexp(rint(4096 * unit + 1), -(int)(i % 50)));
        if (i < 2098)
            check_against_printf(ldexp(1 + unit, (int)i - 1074));
    }
}

static void powers_of_two_and_their_neighbours_do_too(void **state) {
    (void)state;
    for (int exponent = -1073; exponent < 1024; exponent++) {
        check_against_printf(ldexp(1, exponent));
        check_against_printf(nextafter(ldexp(1, exponent), 0));
        check_against_printf(nextafter(ldexp(1, exponent), INFINITY));
    }
}

static void an_exponent_is_for_very_large_and_small_numbers(void **state) {
    (void)state;
    const struct {
        double value;
        const char *text;
    } cases[] = {
        {0, "0"},
        {-0.0, "-0"},
        {120, "120"},
        {-0.1, "-0.1"},
        {1e-5, "0.00001"},
        {9.9e-6, "9.9e-6"},
        {1e20, "100000000000000000000"},
        {1e21, "1e21"},
        {5e-324, "5e-324"},
        {0x1p-44, "5.684341886080802e-14"},
        {-INFINITY, "-inf"},
        {NAN, "nan"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[DECIMAL_CAPACITY];
        decimal_write(cases[i].value, text);
        assert_string_equal(text, cases[i].text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_numbers_get_their_shortest_digits),
        cmocka_unit_test(powers_of_two_and_their_neighbours_do_too),
        cmocka_unit_test(an_exponent_is_for_very_large_and_small_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
