#include "testing.h"

#include "base/hash.h"
#include "report/scale.h"

#include <stdlib.h>

#define assert_figure(figure, expected) assert_string_equal((figure).text, expected)

static double read_figure(Figure figure) {
    char plain[sizeof figure.text] = {0};
    for (size_t from = 0, to = 0; figure.text[from]; from++)
        if (figure.text[from] != ',')
            plain[to++] = figure.text[from];
    return strtod(plain, NULL);
}

static void figures_keep_their_digits_at_any_size(void **state) {
    (void)state;
    for (int power = -307; power < 308; power++) {
        for (int digits = 1; digits <= 7; digits++) {
            double value = -(1 + 9 * hash_to_unit(hash_number((uint64_t)digits, (uint64_t)power))) *
                           pow(10, power - 1);
            assert_close(read_figure(figure(value, digits)), value, 5.01 * pow(10, -digits));
            assert_close(read_figure(figure_trimmed(value, digits)),
                         read_figure(figure(value, digits)), 0);
            assert_in_range(strlen(figure(value, digits).text), 1, 18);
        }
    }
}

static void figures_read_naturally(void **state) {
    (void)state;
    assert_figure(figure(17213.4, 3), "17,213");
    assert_figure(figure(9.996, 3), "10.0");
    assert_figure(figure(1.234e-7, 3), "1.23e-7");
    assert_figure(figure(NAN, 3), "");
    assert_figure(figure_at(-0.001, -2), "-0.001");
    assert_figure(figure_at(0, -2), "0.00");
    assert_figure(figure_at(399854, 7), "399,854");
    assert_figure(figure_trimmed(2e200, 6), "2e200");
    assert_figure(figure_trimmed(1200, 6), "1,200");
    assert_figure(figure_p_value(0), "<1e-16");
    assert_figure(figure_p_value(0.0512), "0.051");
}

static void assert_same_side_and_size(Figure shown, double value) {
    double ratio = read_figure(shown) / value;
    if (!(ratio > 0.6 && ratio < 2))
        fail_msg("%.17g is shown as %s", value, shown.text);
}

static void only_zero_prints_as_zero(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 20000; i++) {
        double reach = i % 4 ? 14 : 300;
        double power = reach * (2 * hash_to_unit(hash_number(1, i)) - 1);
        /* Half of a place is where rounding turns. */
        double value = (i % 2 ? -1 : 1) * (i % 3 ? pow(10, power) : 0.5 * pow(10, round(power)));
        int place = (int)power - 6 + (int)(hash_number(2, i) % 14);
        assert_same_side_and_size(figure_at(value, place), value);
        assert_same_side_and_size(figure_ratio(value), value);
        assert_same_side_and_size(figure_percent(value), 100 * value);

        FigureRange column = {0};
        spread_include(&column, value);
        spread_include(&column, pow(10, place));
        assert_close(read_figure(spread_figure(column, value)), value, 0.0051);
    }
}

static void near_perfection_is_not_rounded_to_it(void **state) {
    (void)state;
    assert_figure(figure_ratio(0.9996), "0.9996");
    assert_figure(figure_ratio(1), "1.00");
    assert_figure(figure_ratio(-1.001), "-1.00");
    assert_figure(figure_percent(0.997), "99.7%");
    assert_figure(figure_percent(0.0002), "0.02%");
    assert_figure(figure_percent(0.68), "68%");
}

static void check_ticks(ScaleKind kind, double least, double greatest) {
    Scale scale = {.kind = kind, .from = 0, .to = 400};
    scale_include(&scale, least);
    scale_include(&scale, greatest);
    scale_pad(&scale);
    scale_choose_ticks(&scale, 6);
    assert_in_range(scale.tick_count, 2, 11);
    for (size_t i = 1; i < scale.tick_count; i++) {
        const Tick *tick = &scale.ticks[i];
        assert_true(scale_pixel(&scale, tick[0].value) > scale_pixel(&scale, tick[-1].value) + 20);
        assert_string_not_equal(tick[0].label.text, tick[-1].label.text);
    }
}

static void ticks_are_few_apart_and_distinct(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 3000; i++) {
        double span = pow(10, 40 * hash_to_unit(hash_number(1, i)) - 20);
        double start = span * (hash_to_unit(hash_number(2, i)) - 0.5) * pow(10, (double)(i % 8));
        check_ticks(SCALE_NUMBERS, start, start + span);
        check_ticks(SCALE_NUMBERS, start, start);
        double date = 4e9 * hash_to_unit(hash_number(3, i)) - 1e9;
        check_ticks(SCALE_DATES, date, date + pow(10, 0.5 + 9.5 * hash_to_unit(hash_number(4, i))));
    }
    check_ticks(SCALE_NUMBERS, -1e308, 1e308);
    check_ticks(SCALE_POWERS, 1e-9, 1e4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_keep_their_digits_at_any_size),
        cmocka_unit_test(figures_read_naturally),
        cmocka_unit_test(only_zero_prints_as_zero),
        cmocka_unit_test(near_perfection_is_not_rounded_to_it),
        cmocka_unit_test(ticks_are_few_apart_and_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
