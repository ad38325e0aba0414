#include "testing.h"

#include "base/hash.h"
#include "kernels/kernels.h"

enum { LONGEST = 37 };

/* Small integers, so that every sum is exact in any order. A fifth are NaN. */
static void fill(uint64_t seed, double *values) {
    for (uint64_t i = 0; i < LONGEST; i++) {
        uint64_t hash = hash_number(seed, i);
        values[i] = hash % 5 ? (double)(hash >> 58) - 40 : NAN;
    }
}

static void a_spread_is_of_the_numbers_that_have_weight(void **state) {
    (void)state;
    for (size_t trial = 0; trial < 10 * (size_t)LONGEST; trial++) {
        size_t length = trial % LONGEST;
        double values[LONGEST];
        double weights[LONGEST];
        fill(trial, values);
        Spread expected = {.least = INFINITY, .greatest = -INFINITY};
        for (size_t i = 0; i < length; i++) {
            weights[i] = (double)((i + trial) % 3);
            if (isnan(values[i]) || (trial % 2 && weights[i] == 0))
                continue;
            expected =
                (Spread){expected.count + 1, expected.sum + values[i] - 7,
                         expected.squares + (values[i] - 7) * (values[i] - 7),
                         fmin(expected.least, values[i]), fmax(expected.greatest, values[i])};
        }
        Spread got = kernels()->summary->spread(values, 7, trial % 2 ? weights : NULL, length);
        assert_close(got.count, expected.count, 0);
        assert_close(got.sum, expected.sum, 0);
        assert_close(got.squares, expected.squares, 0);
        assert_close(got.least, expected.least, 0);
        assert_close(got.greatest, expected.greatest, 0);
    }
}

static void pair_sums_are_of_the_rows_that_have_both(void **state) {
    (void)state;
    for (size_t length = 0; length < LONGEST; length++) {
        double x[LONGEST];
        double y[LONGEST];
        fill(length, x);
        fill(length + LONGEST, y);
        PairSums expected = {0};
        for (size_t i = 0; i < length; i++) {
            double dx = x[i] - 3;
            double dy = y[i] + 2;
            if (!isunordered(dx, dy))
                expected =
                    (PairSums){expected.count + 1,    expected.x + dx,       expected.y + dy,
                               expected.xx + dx * dx, expected.xy + dx * dy, expected.yy + dy * dy};
        }
        PairSums got = kernels()->summary->pair_sums(x, 3, y, -2, length);
        assert_close(got.count, expected.count, 0);
        assert_close(got.x, expected.x, 0);
        assert_close(got.y, expected.y, 0);
        assert_close(got.xx, expected.xx, 0);
        assert_close(got.xy, expected.xy, 0);
        assert_close(got.yy, expected.yy, 0);
    }
}

static void losses_and_sides_are_those_of_each_row(void **state) {
    (void)state;
    for (size_t length = 0; length < LONGEST; length++) {
        double errors[LONGEST];
        double targets[LONGEST];
        double weights[LONGEST];
        double losses[LONGEST];
        Sides expected = {0};
        fill(length, errors);
        for (size_t i = 0; i < length; i++) {
            errors[i] = isnan(errors[i]) ? 0 : errors[i];
            targets[i] = i % 2 ? 0 : 0x1p52; /* beside which an error of 16 is only rounding */
            weights[i] = (double)(i % 3);
            expected.above += weights[i] > 0 && errors[i] > (i % 2 ? 0 : 16);
            expected.below += weights[i] > 0 && errors[i] < (i % 2 ? 0 : -16);
        }
        Sides sides = kernels()->summary->sides(errors, targets, 0, weights, length);
        assert_int_equal(sides.above, expected.above);
        assert_int_equal(sides.below, expected.below);
        kernels()->summary->losses((RowLoss){1, 3, 5}, errors, 2, weights, length, losses);
        for (size_t i = 0; i < length; i++) {
            double error = 2 * errors[i];
            assert_close(losses[i], weights[i] * (error * error + 3 * fabs(error) + 5 * error), 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spread_is_of_the_numbers_that_have_weight),
        cmocka_unit_test(pair_sums_are_of_the_rows_that_have_both),
        cmocka_unit_test(losses_and_sides_are_those_of_each_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
