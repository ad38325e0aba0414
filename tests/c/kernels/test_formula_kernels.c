/* Comparisons and logic against truth tables, and logarithms against long doubles. */
#include "base/hash.h"
#include "kernels/kernels.h"

#include "testing.h"

#include <float.h>

static bool same(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static void low_words_order_only_large_integers(void **state) {
    (void)state;
    const double a[] = {1, 2, 3, NAN, 0.3, 0x1p60, 0x1p60, INFINITY, -0.0};
    const double b[] = {2, 2, 2, 2, 0.3, 0x1p60, 0x1p60, INFINITY, 0};
    const double a_low[COUNT_OF(a)] = {[4] = 1e-18, [5] = 1};
    const double b_low[COUNT_OF(a)] = {[6] = 1};
    const double expected[] = {10, 20, 30, NAN, 20, 30, 10, 20, 20};
    double got[COUNT_OF(a)];
    kernels()->formula->compare((Numbers){a, a_low}, (Numbers){b, b_low}, (Outcomes){10, 20, 30},
                                COUNT_OF(a), got);
    for (size_t i = 0; i < COUNT_OF(a); i++)
        assert_true(same(got[i], expected[i]));
}

static void a_decisive_side_outweighs_a_missing_one(void **state) {
    (void)state;
    const double a[] = {0, 0, 0, -2, -2, -2, NAN, NAN, NAN};
    const double b[] = {0, 3, NAN, 0, 3, NAN, 0, 3, NAN};
    const double expected[][COUNT_OF(a)] = {{0, 0, 0, 0, 1, NAN, 0, NAN, NAN},
                                            {0, 1, NAN, 1, 1, 1, NAN, 1, NAN}};
    for (size_t decisive = 0; decisive < 2; decisive++) {
        double got[COUNT_OF(a)];
        kernels()->formula->join(a, b, decisive, COUNT_OF(a), got);
        for (size_t i = 0; i < COUNT_OF(a); i++)
            assert_true(same(got[i], expected[decisive][i]));
    }
}

enum { SAMPLES = 30001 };

/* In turn: of any size, near 1, and near 0. */
static double sample(size_t index) {
    double unit = hash_to_unit(hash_number(1, index));
    int size = (int)(hash_number(2, index) % 2040);
    if (index % 3 == 0)
        return ldexp(1 + unit, size - 1020);
    return index % 3 == 1 ? 1 + ldexp(unit - 0.5, -(size % 8)) : ldexp(unit, -(size % 70));
}

static void logarithms_are_within_a_unit_and_the_same_on_every_set(void **state) {
    (void)state;
    static double x[SAMPLES];
    static double got[SAMPLES];
    static double baseline[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        x[i] = sample(i);
    for (int plus = 0; plus < 2; plus++) {
        kernels()->formula->logarithm((Numbers){x, NULL}, plus, SAMPLES, got);
        baseline_kernels.formula->logarithm((Numbers){x, NULL}, plus, SAMPLES, baseline);
        assert_memory_equal(got, baseline, sizeof got);
        for (size_t i = 0; i < SAMPLES; i++) {
            long double expected = plus ? log1pl(x[i]) : logl(x[i]);
            if (!(fabsl(got[i] - expected) <= ldexp(DBL_EPSILON, ilogb(got[i]))))
                fail_msg("log(%a + %d) is %a, not %La", x[i], plus, got[i], expected);
        }
    }
}

static void logarithms_of_unusual_numbers_are_the_c_library_s(void **state) {
    (void)state;
    const double x[] = {0, 1, -1, NAN, INFINITY, DBL_TRUE_MIN, -INFINITY};
    double got[COUNT_OF(x)];
    kernels()->formula->logarithm((Numbers){x, NULL}, 0, COUNT_OF(x), got);
    for (size_t i = 0; i < COUNT_OF(x); i++)
        assert_true(same(got[i], log(x[i])));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(low_words_order_only_large_integers),
        cmocka_unit_test(a_decisive_side_outweighs_a_missing_one),
        cmocka_unit_test(logarithms_are_within_a_unit_and_the_same_on_every_set),
        cmocka_unit_test(logarithms_of_unusual_numbers_are_the_c_library_s),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
