#include "base/arena.h"
#include "numeric/distributions.h"
#include "tail_table.h"
#include "testing.h"

static void t_tails_agree_with_mpmath(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(T_TAILS); i++)
        assert_close(t_two_sided(-T_TAILS[i].t, T_TAILS[i].degrees), T_TAILS[i].two_sided, 1e-12);
}

static void t_quantiles_agree_with_mpmath(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(T_TAILS); i++)
        assert_close(t_quantile(T_TAILS[i].two_sided / 2, T_TAILS[i].degrees), -T_TAILS[i].t,
                     1e-12);
    assert_close(t_quantile(0.75, 1), 1, 1e-14);
}

static void f_tails_agree_with_mpmath(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(F_TAILS); i++)
        assert_close(f_upper_tail(F_TAILS[i].f, F_TAILS[i].numerator, F_TAILS[i].denominator),
                     F_TAILS[i].upper, 1e-12);
}

static void chi_squared_tails_agree_with_their_closed_forms(void **state) {
    (void)state;
    for (int i = 0; i < 120; i++) {
        double x = 0.01 * pow(1.1, i);
        assert_close(chi_squared_upper_tail(x, 1), erfc(sqrt(x / 2)), 1e-12);
        assert_close(chi_squared_upper_tail(x, 6), exp(-x / 2) * (1 + x / 2 + x * x / 8), 1e-12);
    }
}

static void normal_quantiles_invert_erfc(void **state) {
    (void)state;
    for (int i = 1; i <= 370; i++)
        assert_close(normal_quantile(erfc(0.1 * i * M_SQRT1_2) / 2), -0.1 * i, 1e-13);
    assert_close(normal_quantile(0.5 + 0x1p-40), 0x1p-40 * sqrt(2 * M_PI), 1e-13);
}

static void the_ends_of_the_range_are_exact(void **state) {
    (void)state;
    assert_true(t_two_sided(0, 5) == 1 && t_two_sided(INFINITY, 5) == 0);
    assert_true(f_upper_tail(0, 2, 5) == 1 && f_upper_tail(INFINITY, 2, 5) == 0);
    assert_true(t_quantile(0.5, 3) == 0 && t_quantile(1, 3) == INFINITY);
}

static void arguments_out_of_range_give_nan(void **state) {
    (void)state;
    assert_true(isnan(t_two_sided(NAN, 5)) && isnan(t_two_sided(1, 0)));
    assert_true(isnan(t_quantile(1.5, 5)) && isnan(t_quantile(0.9, 0)));
    assert_true(isnan(f_upper_tail(-1, 2, 5)) && isnan(f_upper_tail(1, NAN, 5)));
    assert_true(isnan(chi_squared_upper_tail(1, 0)) && isnan(normal_quantile(NAN)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_tails_agree_with_mpmath),
        cmocka_unit_test(t_quantiles_agree_with_mpmath),
        cmocka_unit_test(f_tails_agree_with_mpmath),
        cmocka_unit_test(chi_squared_tails_agree_with_their_closed_forms),
        cmocka_unit_test(normal_quantiles_invert_erfc),
        cmocka_unit_test(the_ends_of_the_range_are_exact),
        cmocka_unit_test(arguments_out_of_range_give_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
