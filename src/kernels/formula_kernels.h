/* The kernels of formula.h. Lanes hold consecutive rows. */
#pragma once

#include "base/sizes.h"
#include "kernels/bytes.h"
#include "kernels/dd_lanes.h"
#include "kernels/formula.h"

#include <float.h>

static void compare_kernel(Numbers a, Numbers b, Outcomes outcomes, size_t length, double *out) {
    for (size_t at = 0; at < length; at += LANES) {
        DdLanes left = load_numbers(a, at, length - at);
        DdLanes right = load_numbers(b, at, length - at);
        LaneMask by_low_words = (left.high == right.high) & (lanes_abs(left.high) >= 0x1p53);
        Lanes first = lanes_select(by_low_words, left.low, left.high);
        Lanes second = lanes_select(by_low_words, right.low, right.high);
        Lanes outcome = lanes_select(first == second, lanes_all(outcomes.equal), lanes_all(NAN));
        outcome = lanes_select(first < second, lanes_all(outcomes.less), outcome);
        outcome = lanes_select(first > second, lanes_all(outcomes.greater), outcome);
        lanes_store_some(out + at, outcome, length - at);
    }
}

static void join_kernel(const double *a, const double *b, bool decisive, size_t length,
                        double *out) {
    for (size_t at = 0; at < length; at += LANES) {
        Lanes left = lanes_abs(lanes_load_some(a + at, length - at));
        Lanes right = lanes_abs(lanes_load_some(b + at, length - at));
        LaneMask settled = decisive ? (left > 0) | (right > 0) : (left == 0) | (right == 0);
        Lanes otherwise =
            lanes_select((left >= 0) & (right >= 0), lanes_all(!decisive), lanes_all(NAN));
        lanes_store_some(out + at, lanes_select(settled, lanes_all(decisive), otherwise),
                         length - at);
    }
}

/* x = mantissa * 2^exponent, with the mantissa between the square roots of 1/2 and of 2. */
typedef struct {
    Lanes mantissa, exponent;
} BinaryParts;

/* For a positive, normal x. */
KERNEL_INLINE BinaryParts binary_parts(Lanes x) {
    enum { FRACTION_BITS = 52, BIAS = 1023 };
    Words lowest = (Words)lanes_all(M_SQRT1_2);
    Words moved = (Words)x + ((Words)lanes_all(1) - lowest);
    Words fraction = moved & ((UINT64_C(1) << FRACTION_BITS) - 1);
    return (BinaryParts){(Lanes)(fraction + lowest), words_to_lanes(moved >> FRACTION_BITS) - BIAS};
}

/* With s = f / (2 + f), log(1 + f) = 2 atanh(s) = 2s + s R, where R = 2s^2/3 + 2s^4/5 + ...
 * As 2s = f - h + s h for h = f^2/2, the largest term is f itself, which is exact. Nothing here is
 * fused, since some CPUs cannot fuse. */
KERNEL_INLINE Lanes lanes_log(DdLanes x) {
    /* log 2. The first part is short enough for its product with an exponent to be exact. */
    const double log2_head = 0x1.62e42fefp-1;
    const double log2_tail = 0x1.473de6af278edp-34;
    enum { TERMS = 10 };
    BinaryParts parts = binary_parts(x.high);
    Lanes f = parts.mantissa - 1;
    Lanes s = f / (2 + f);
    Lanes series = {0};
#pragma GCC unroll 16
    for (int term = TERMS; term > 0; term--)
        series = (series + 2.0 / (2 * term + 1)) * (s * s);
    Lanes h = f * f / 2;
    DdLanes head = lanes_exact_sum(parts.exponent * log2_head, f);
    Lanes small = head.low + (parts.exponent * log2_tail + x.low / x.high);
    return head.high + (s * (h + series) + small - h);
}

static void logarithm_kernel(Numbers x, double plus, size_t length, double *out) {
    for (size_t at = 0; at < length; at += LANES) {
        DdLanes sum = dd_lanes_add(load_numbers(x, at, length - at), dd_lanes_all(dd(plus)));
        Lanes logs = lanes_log(sum);
        unsigned unusual = lanes_bits(~((sum.high >= DBL_MIN) & (sum.high <= DBL_MAX)));
        lanes_store_some(out + at, logs, length - at);
        for (size_t lane = 0; unusual && lane < size_min(LANES, length - at); lane++)
            if (unusual >> lane & 1)
                out[at + lane] = log(sum.high[lane]);
    }
}

/* Taylor's series, for angles within a quarter turn of 0. */
KERNEL_INLINE Lanes lanes_sine(Lanes angle) {
    enum { TERMS = 10 };
    Lanes series = {0};
#pragma GCC unroll 16
    for (int term = TERMS; term > 0; term--)
        series = (series + 1) * (angle * angle * (-1.0 / (2 * term * (2 * term + 1))));
    return angle + angle * series;
}

static void wave_kernel(const double *x, double period, bool cosine, size_t length, double *out) {
    for (size_t at = 0; at < length; at += LANES) {
        Lanes position = lanes_load_some(x + at, length - at);
        Lanes from_crest = position - (cosine ? 0 : period / 4);
        from_crest -= lanes_round(from_crest / period) * period;
        Lanes to_zero = period / 4 - lanes_abs(from_crest);
        /* A wave that is sampled only at its zeros must be 0, and not a column of rounding. */
        LaneMask at_zero = lanes_abs(to_zero) < 0x1p-50 * lanes_abs(position);
        Lanes angle = lanes_keep(~at_zero, to_zero) * (2 * M_PI / period);
        lanes_store_some(out + at, lanes_sine(angle), length - at);
    }
}

static const FormulaKernels formula_kernels = {
    .compare = compare_kernel,
    .join = join_kernel,
    .logarithm = logarithm_kernel,
    .wave = wave_kernel,
};
