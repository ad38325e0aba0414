/* What is packed must come back bit for bit, and short decimals must be packed. */
#include "base/decimal.h"
#include "base/hash.h"
#include "kernels/kernels.h"
#include "testing.h"

#include <float.h>

enum { MOST = 200 };

static uint64_t draw(uint64_t *seed) {
    return hash_number(0, ++*seed);
}

static void words_of_every_width_come_back(void **state) {
    (void)state;
    const PackingKernels *packing = kernels()->packing;
    uint64_t seed = 0;
    for (unsigned width = 1; width <= 53; width++)
        for (size_t count = 1; count <= MOST; count += 1 + draw(&seed) % 9) {
            uint64_t words[MOST];
            uint64_t again[MOST];
            char packed[sizeof words];
            memset(words, 0xFF, sizeof words); /* what lies past the count must not matter */
            for (size_t i = 0; i < count; i++)
                words[i] = draw(&seed) >> (64 - width);
            words[draw(&seed) % count] |= UINT64_C(1) << (width - 1);
            unsigned bits = 0;
            size_t bytes = packing->pack(words, count, &bits, packed);
            assert_int_equal(bits, width);
            assert_true(bytes <= (count + PACKING_STEP) * width / 8 + PACKING_STEP * sizeof *words);
            memset(packed + bytes, 0xFF, sizeof packed - bytes);
            packing->unpack(packed, count, bits, again);
            assert_memory_equal(words, again, count * sizeof *words);
        }
}

/* Returns the places, having checked that the numbers come back if there are any. */
static int round_trip(Numbers numbers, size_t count) {
    const PackingKernels *packing = kernels()->packing;
    uint64_t words[MOST];
    int places = packing->encode(numbers, count, words);
    if (places == NOT_DECIMALS)
        return places;
    char packed[sizeof words];
    double high[MOST];
    double low[MOST];
    unsigned bits = 0;
    packing->pack(words, count, &bits, packed);
    packing->unpack_decimals(packed, count, bits, places, (NumbersOut){high, low});
    assert_memory_equal(high, numbers.high, count * sizeof *high);
    if (numbers.low)
        assert_memory_equal(low, numbers.low, count * sizeof *low);
    return places;
}

static void short_decimals_are_packed_with_their_low_words(void **state) {
    (void)state;
    uint64_t seed = 0;
    for (int trial = 0; trial < 900; trial++) {
        int places = trial % 9;
        size_t count = 1 + draw(&seed) % MOST;
        double high[MOST];
        double low[MOST];
        for (size_t i = 0; i < count; i++) {
            char text[DECIMAL_CAPACITY];
            uint32_t digits = (uint32_t)draw(&seed) >> draw(&seed) % 32;
            print_to(text, sizeof text, "%s%ue-%d", i % 2 ? "-" : "", digits, places);
            Dd number = dd(NAN);
            assert_true(draw(&seed) % 20 == 0 || decimal_read(text_of(text), &number));
            high[i] = number.high;
            low[i] = number.low + 0.0;
        }
        assert_in_range(round_trip((Numbers){high, NULL}, count), 0, places);
        assert_in_range(round_trip((Numbers){high, low}, count), 0, places);
    }
}

static void one_odd_number_anywhere_is_refused(void **state) {
    (void)state;
    const double odd[] = {0.1 + 0.2, 1e-13,   0x1p52,       1e300,
                          INFINITY,  DBL_MAX, DBL_TRUE_MIN, -INFINITY};
    double high[MOST - 1] = {0};
    double low[MOST - 1] = {0};
    for (size_t at = 0; at < COUNT_OF(high); at++) {
        for (size_t i = 0; i < COUNT_OF(odd); i++) {
            high[at] = odd[i];
            assert_int_equal(round_trip((Numbers){high, NULL}, COUNT_OF(high)), NOT_DECIMALS);
        }
        high[at] = 0.1; /* as a frame holds it, without the decimal's low word */
        assert_int_equal(round_trip((Numbers){high, low}, COUNT_OF(high)), NOT_DECIMALS);
        assert_int_equal(round_trip((Numbers){high, NULL}, COUNT_OF(high)), 1);
        high[at] = -0.0;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_of_every_width_come_back),
        cmocka_unit_test(short_decimals_are_packed_with_their_low_words),
        cmocka_unit_test(one_odd_number_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
