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
        Spread request = {.least = INFINITY, .greatest = -INFINITY};
        for (size_t i = 0; i < length; i++) {
            weights[i] = (double)((i + trial) % 3);
            if (isnan(values[i]) || (trial % 2 && weights[i] == 0))
                continue;
            request = (Spread){request.count + 1, request.sum + values[i] - 7,
                               request.squares + (values[i] - 7) * (values[i] - 7),
                               fmin(request.least, values[i]), fmax(request.greatest, values[i])};
        }
        Spread got = kernels()->summary->spread(values, 7, trial % 2 ? weights : NULL, length);
        assert_close(got.count, request.count, 0);
        assert_close(got.sum, request.sum, 0);
        assert_close(got.squares, request.squares, 0);
        assert_close(got.least, request.least, 0);
        assert_close(got.greatest, request.greatest, 0);
    }
}

static void pair_sums_are_of_the_rows_that_have_both(void **state) {
    (void)state;
    for (size_t length = 0; length < LONGEST; length++) {
        double x[LONGEST];
        double y[LONGEST];
        fill(length, x);
        fill(length + LONGEST, y);
        PairSums request = {0};
        for (size_t i = 0; i < length; i++) {
            double dx = x[i] - 3;
            double dy = y[i] + 2;
            if (!isunordered(dx, dy))
                request =
                    (PairSums){request.count + 1,    request.x + dx,       request.y + dy,
                               request.xx + dx * dx, request.xy + dx * dy, request.yy + dy * dy};
        }
        PairSums got = kernels()->summary->pair_sums(x, 3, y, -2, length);
        assert_close(got.count, request.count, 0);
        assert_close(got.x, request.x, 0);
        assert_close(got.y, request.y, 0);
        assert_close(got.xx, request.xx, 0);
        assert_close(got.xy, request.xy, 0);
        assert_close(got.yy, request.yy, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spread_is_of_the_numbers_that_have_weight),
        cmocka_unit_test(pair_sums_are_of_the_rows_that_have_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
