/* The powers of ten that a double holds exactly, and division by them. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/dd_lanes.h"

enum { EXACT_TENS = 22 };

/* The spare entries are for lanes that hold no number, and fail any that has so many places. */
static const double tens[33] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

KERNEL_INLINE Lanes tens_at(const uint64_t exponents[LANES]) {
#ifdef KERNEL_SET_AVX512
    __m512i at = (__m512i)words_load(exponents);
    return _mm512_mask_mov_pd(
        _mm512_permutex2var_pd(lanes_load(tens), at, lanes_load(tens + 8)),
        _mm512_test_epi64_mask(at, _mm512_set1_epi64(16)),
        _mm512_permutex2var_pd(lanes_load(tens + 16), at, lanes_load(tens + 24)));
#else
    return lanes_look_up(tens, exponents);
#endif
}

/* a + b exactly, where `a` is 0 or has the larger exponent. */
KERNEL_INLINE DdLanes add_smaller(Lanes a, Lanes b) {
    Lanes sum = a + b;
    return (DdLanes){sum, b - (sum - a)};
}

/* The division's remainder both corrects the quotient and gives the low word. */
KERNEL_INLINE DdLanes divide_by_power(DdLanes integer, DdLanes power, bool has_low) {
    Lanes quotient = integer.high / power.high;
    Lanes product = quotient * power.high;
    Lanes remainder = integer.high - product - lanes_product_error(quotient, power.high, product);
    remainder += integer.low;
    if (has_low)
        remainder -= quotient * power.low;
    return add_smaller(quotient, remainder / power.high);
}

/* A bit for each such quotient that is too far from a tie to have been rounded the wrong way. */
KERNEL_INLINE unsigned clear_of_ties(DdLanes value) {
    return lanes_bits(value.high + value.low * (1 + 0x1p-40) == value.high);
}
