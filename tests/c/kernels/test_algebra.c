/* The algebra kernels that work down columns. */
#include "fenced.h"

static void columns_are_combined_about_their_centres(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool precise = index % 2;
        NumbersOut out = random_numbers(*state, length, precise);
        Quadruple *expected = quads_of(*state, out, length);
        Summand summands[3];
        for (size_t j = 0; j < COUNT_OF(summands); j++) {
            NumbersOut column = random_numbers(*state, length, precise && j != 1);
            Dd factor = numbers_at(numbers_of(random_numbers(*state, 1, precise)), 0);
            summands[j] = (Summand){numbers_of(column), j ? draw(*state) : 0, factor};
            for (size_t i = 0; i < length; i++)
                expected[i] += (quad_at(column, i) - summands[j].centre) * quad(factor);
        }
        algebra()->combine(summands, COUNT_OF(summands), length, out);
        for (size_t i = 0; i < length; i++)
            assert_near(quad_at(out, i), expected[i], COUNT_OF(summands), precise);
    }
}

static void arithmetic_and_shifts_work_in_place(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool precise = index % 2;
        NumbersOut a = random_numbers(*state, length, precise);
        NumbersOut b = random_numbers(*state, length, precise);
        for (Arithmetic operation = ADD; operation <= DIVIDE; operation++) {
            const Quadruple *left = quads_of(*state, a, length);
            algebra()->arithmetic(operation, numbers_of(a), numbers_of(b), length, a);
            for (size_t i = 0; i < length; i++) {
                Quadruple right = quad_at(b, i);
                const Quadruple answers[] = {left[i] + right, left[i] - right, left[i] * right,
                                             left[i] / right};
                assert_near(quad_at(a, i), answers[operation], 1, precise);
            }
        }
        const Quadruple *before = quads_of(*state, b, length);
        algebra()->shift(numbers_of(b), 0.1, length, b);
        for (size_t i = 0; i < length; i++)
            assert_near(quad_at(b, i), before[i] - 0.1, 1, precise);
    }
}

static void one_odd_cell_is_found_wherever_it_is(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool precise = index % 2;
        NumbersOut column = {fenced(*state, length * sizeof(double)),
                             precise ? fenced(*state, length * sizeof(double)) : NULL};
        uint16_t *places = fenced(*state, length * sizeof *places);
        for (size_t odd = 0; odd < length; odd++) {
            const double cells[] = {NAN, -INFINITY, -2.5, -3, 0x1p70, 0};
            for (size_t i = 0; i < COUNT_OF(cells); i++) {
                column.high[odd] = cells[i];
                assert_int_equal(algebra()->all_finite(column.high, length), i >= 2);
                assert_int_equal(algebra()->list_not_finite(column.high, length, places), i < 2);
                assert_true(i >= 2 || places[0] == odd);
                Magnitude magnitude = {0};
                algebra()->widen_magnitude(numbers_of(column), length, &magnitude);
                assert_true(i < 2 || (magnitude.largest == fabs(cells[i]) &&
                                      magnitude.inexact == (i == 2 || i == 4)));
            }
        }
    }
}

static void integers_become_the_nearest_doubles(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        char *cells = fenced(*state, length * sizeof(int64_t) + index % 2); /* odd: unaligned */
        double *out = fenced(*state, length * sizeof *out);
        for (size_t i = 0; i < length; i++) {
            int64_t integer = (i % 3 ? INT64_MAX : INT64_MIN) / ((int64_t)1 << i % 63);
            memcpy(cells + i * sizeof integer, &integer, sizeof integer);
        }
        algebra()->convert_integers(cells, length, out);
        for (size_t i = 0; i < length; i++) {
            double power = ldexp(1, 63 - (int)(i % 63));
            assert_true(out[i] == (i % 3 ? power - 1 : -power));
        }
    }
}

static void rows_are_selected_and_weighed_by_their_keys(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool outside = index % 2;
        Interval interval = {0, 2, outside};
        double *keys = random_numbers(*state, length, false).high;
        for (size_t i = 0; i < length; i++)
            keys[i] = i % 11 == 5 ? NAN : round(3 * keys[i]);
        const double *weights = index % 4 < 2 ? random_numbers(*state, length, false).high : NULL;
        double *weighed = fenced(*state, length * sizeof *weighed);
        uint16_t *selected = fenced(*state, length * sizeof *selected);
        algebra()->weigh(keys, interval, weights, length, weighed);
        size_t count = algebra()->select(keys, interval, length, selected);

        size_t expected = 0;
        for (size_t i = 0; i < length; i++) {
            bool chosen = !isnan(keys[i]) && (keys[i] == 0 || keys[i] == 1) != outside;
            assert_true(weighed[i] == (chosen ? (weights ? weights[i] : 1) : 0));
            assert_true(!chosen || selected[expected++] == i);
        }
        assert_int_equal(count, expected);
    }
}

/* From all the rows to a few, and with gaps that are wider than two vectors. */
static void gathered_rows_keep_their_order(void **state) {
    for (size_t index = 0; index < 8 * COUNT_OF(lengths); index++) {
        size_t length = lengths[index / 8];
        const double *column = random_numbers(*state, length, false).high;
        uint16_t *rows = fenced(*state, length * sizeof *rows);
        size_t count = 0;
        for (size_t i = 0; i < length; i++)
            if (draw(*state) < 1 - 0.25 * (double)(index % 8) && (index % 3 || i % 100 < 85))
                rows[count++] = (uint16_t)i;
        rows = memmove(rows + length - count, rows, count * sizeof *rows);
        double *gathered = fenced(*state, count * sizeof *gathered);
        algebra()->gather(column, rows, count, 3, gathered);
        for (size_t i = 0; i < count; i++)
            assert_true(gathered[i] == column[rows[i]] - 3);
    }
}

static void rows_are_hashed_as_they_are_one_by_one(void **state) {
    for (const size_t *length = lengths; length < lengths + COUNT_OF(lengths); length++) {
        const int64_t first = (INT64_C(1) << 32) - 9;
        double *keys = fenced(*state, *length * sizeof *keys);
        algebra()->hash_rows(*length, first, *length, keys);
        for (size_t i = 0; i < *length; i++)
            assert_true(keys[i] == hash_to_unit(hash_number(*length, (uint64_t)first + i)));
    }
}

static void errors_without_weight_count_for_nothing(void **state) {
    for (const size_t *length = lengths; length < lengths + COUNT_OF(lengths); length++) {
        double *errors = random_numbers(*state, *length, false).high;
        double *weights = random_numbers(*state, *length, false).high;
        Quadruple expected[4] = {0};
        for (size_t i = 0; i < *length; i++) {
            weights[i] = fmax(weights[i], 0);
            Quadruple error = (Quadruple)errors[i] - 0.25;
            const Quadruple terms[] = {1, error, error * error, error < 0 ? -error : error};
            for (size_t j = 0; j < COUNT_OF(terms); j++)
                expected[j] += weights[i] * terms[j];
            errors[i] = weights[i] > 0 ? errors[i] : NAN;
        }
        ErrorSums sums = algebra()->error_sums(errors, 0.25, weights, *length);
        const double got[] = {sums.weight, sums.sum, sums.squares, sums.absolute};
        for (size_t j = 0; j < COUNT_OF(got); j++)
            assert_near(got[j], expected[j], *length, false);
    }
}

static void check_range(Bench *bench, size_t length, size_t odd_place, bool shifting) {
    double *column = random_numbers(bench, length, false).high;
    double *out = shifting ? random_numbers(bench, length, false).high : NULL;
    if (odd_place < length) {
        column[(odd_place + 1) % length] = NAN;
        column[odd_place] = odd_place % 2 ? 3 : -INFINITY;
    }
    ValueRange range = odd_place % 3 ? NO_RANGE : (ValueRange){-0.9, 2};
    ValueRange expected = range;
    algebra()->widen_range(column, length, &range, 0.25, out);
    for (size_t i = 0; i < length; i++) {
        expected =
            (ValueRange){fmin(expected.least, column[i]), fmax(expected.greatest, column[i])};
        assert_true(!out || out[i] == column[i] - 0.25 || (isnan(out[i]) && isnan(column[i])));
    }
    assert_true(range.least == expected.least && range.greatest == expected.greatest);
}

static void a_range_takes_in_every_number_and_no_nan(void **bench) {
    for (size_t c = 0; c < CASES; c++)
        for (size_t place = 0; place <= lengths[c / 2]; place += 1 + place / 40)
            check_range(*bench, lengths[c / 2], place, c % 2);
}

static void picked_entries_are_shifted_and_widen_the_range(void **state) {
    enum { ENTRIES = 600 };
    const double *column = random_numbers(*state, ENTRIES, false).high;
    for (const size_t *count = lengths; count < lengths + COUNT_OF(lengths); count++) {
        uint16_t *picks = fenced(*state, *count * sizeof *picks);
        double *out = random_numbers(*state, *count, false).high;
        ValueRange range = {0.25, 0.5};
        ValueRange expected = range;
        for (size_t i = 0; i < *count; i++)
            picks[i] = (uint16_t)((i * 37 + *count) % ENTRIES);
        kernels()->algebra->pick_and_widen(column, picks, *count, &range, 3, out);
        for (size_t i = 0; i < *count; i++) {
            assert_close(out[i], column[picks[i]] - 3, 0);
            expected.least = fmin(expected.least, column[picks[i]]);
            expected.greatest = fmax(expected.greatest, column[picks[i]]);
        }
        assert_memory_equal(&range, &expected, sizeof range);
    }
}

int main(void) {
    Bench bench = {0};
    const struct CMUnitTest tests[] = {
        ON_THE_BENCH(columns_are_combined_about_their_centres),
        ON_THE_BENCH(arithmetic_and_shifts_work_in_place),
        ON_THE_BENCH(a_range_takes_in_every_number_and_no_nan),
        ON_THE_BENCH(picked_entries_are_shifted_and_widen_the_range),
        ON_THE_BENCH(one_odd_cell_is_found_wherever_it_is),
        ON_THE_BENCH(integers_become_the_nearest_doubles),
        ON_THE_BENCH(rows_are_selected_and_weighed_by_their_keys),
        ON_THE_BENCH(gathered_rows_keep_their_order),
        ON_THE_BENCH(rows_are_hashed_as_they_are_one_by_one),
        ON_THE_BENCH(errors_without_weight_count_for_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
