/* A decimal's word is 2 (n + 1) + s, where n is its digits as an integer and s its sign, so that
 * -0.0 survives. NaN is held as if n were -1.
 *
 * Words are packed down the lanes: each lane is a stream of bits of its own, so any width takes
 * only shifts (Lemire and Boytsov, "Decoding billions of integers per second through
 * vectorization"). */
#pragma once

#include "kernels/bytes.h"
#include "kernels/packing.h"

/* 1 / power is head + tail. The head has 21 bits, so its product with a 32-bit integer is exact
 * even where multiply-add is not fused. */
typedef struct {
    double power, head, tail;
} DecimalScale;

#define RECIPROCAL_HEAD(power, shift) ((double)(int64_t)((shift) / (power)) / (shift))
#define DECIMAL_SCALE(power, shift)                                                                \
    {                                                                                              \
        (power), RECIPROCAL_HEAD(power, shift),                                                    \
            (1 - (power)*RECIPROCAL_HEAD(power, shift)) / (power)                                  \
    }

static const DecimalScale decimal_scales[] = {
    DECIMAL_SCALE(1e0, 0x1p20),  DECIMAL_SCALE(1e1, 0x1p24),  DECIMAL_SCALE(1e2, 0x1p27),
    DECIMAL_SCALE(1e3, 0x1p30),  DECIMAL_SCALE(1e4, 0x1p34),  DECIMAL_SCALE(1e5, 0x1p37),
    DECIMAL_SCALE(1e6, 0x1p40),  DECIMAL_SCALE(1e7, 0x1p44),  DECIMAL_SCALE(1e8, 0x1p47),
    DECIMAL_SCALE(1e9, 0x1p50),  DECIMAL_SCALE(1e10, 0x1p54), DECIMAL_SCALE(1e11, 0x1p57),
    DECIMAL_SCALE(1e12, 0x1p60),
};

/* Adding this rounds n to an integer, and leaves n + 1 in the fraction of the sum. */
static const double DIGITS_BIAS = 0x1p52 + 1;

/* -1 for NaN. */
KERNEL_INLINE Lanes digits_of_words(Words words) {
    return (Lanes)(words >> 1 | (Words)lanes_all(0x1p52)) - DIGITS_BIAS;
}

/* Multiplying is quicker than dividing, and rounds the other way about once in a million. */
KERNEL_INLINE Lanes size_of_digits(Lanes digits, DecimalScale scale) {
    return lanes_multiply_add(digits, lanes_all(scale.head), digits * scale.tail);
}

KERNEL_INLINE Lanes decode_high(Words words, DecimalScale scale) {
    Lanes digits = digits_of_words(words);
    Words high = (Words)size_of_digits(digits, scale) | words << 63;
    return lanes_select(digits < 0, lanes_all(NAN), (Lanes)high);
}

KERNEL_INLINE Lanes decode_low(Words words, Lanes high, DecimalScale scale) {
    Lanes digits = digits_of_words(words);
    Lanes product = high * scale.power;
    Lanes remainder = (Lanes)((Words)digits | words << 63) - product -
                      lanes_product_error(high, lanes_all(scale.power), product);
    return lanes_keep(digits >= 0, remainder / scale.power + 0.0);
}

/* Sets some bit in the lanes of `lost` that would not be decoded as they were. */
KERNEL_INLINE Words encode_lanes(Numbers numbers, size_t i, size_t count, DecimalScale scale,
                                 Words *lost) {
    Lanes high = lanes_load_some(numbers.high + i, count - i);
    Lanes size = lanes_abs(high);
    Lanes biased = lanes_multiply_add(size, lanes_all(scale.power), lanes_all(DIGITS_BIAS));
    /* Given NaN, lanes_max returns its second operand. */
    biased = lanes_min(lanes_max(biased, lanes_all(0x1p52)), lanes_all(0x1p53 - 1));
    Lanes gap = lanes_abs(size_of_digits(biased - DIGITS_BIAS, scale) - size);
    *lost |= (Words)lanes_max(gap, lanes_all(0));
    Words words = ((Words)biased ^ (Words)lanes_all(0x1p52)) << 1 | (Words)high >> 63;
    if (numbers.low)
        *lost |= (Words)lanes_load_some(numbers.low + i, count - i) ^
                 (Words)decode_low(words, high, scale);
    return words;
}

KERNEL_INLINE bool any_bit(Words words) {
    return lanes_bits((LaneMask)words_negative(words | -words));
}

KERNEL_INLINE bool encode_at_scale(Numbers numbers, size_t count, DecimalScale scale,
                                   uint64_t *words) {
    enum { BETWEEN_CHECKS = 128 };
    Words lost = {0};
    for (size_t i = 0; i < count; i += LANES) {
        words_store(words + i, encode_lanes(numbers, i, count, scale, &lost));
        if (i % BETWEEN_CHECKS == 0 && any_bit(lost))
            return false;
    }
    return !any_bit(lost);
}

static int encode_decimals(Numbers numbers, size_t count, uint64_t *words) {
    for (size_t places = 0; places < sizeof decimal_scales / sizeof *decimal_scales; places++)
        if (encode_at_scale(numbers, count, decimal_scales[places], words))
            return (int)places;
    return NOT_DECIMALS;
}

/* At least 1. */
KERNEL_INLINE unsigned widest_word(const uint64_t *words, size_t count) {
    Words any = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        any |= words_load(words + i);
    uint64_t all = 1;
    for (size_t lane = 0; lane < LANES; lane++)
        all |= any[lane] | (i + lane < count ? words[i + lane] : 0);
    return 64 - (unsigned)__builtin_clzll(all);
}

static size_t pack_words(const uint64_t *words, size_t count, unsigned *bits, char *packed) {
    const unsigned width = *bits = widest_word(words, count);
    char *next = packed;
    Words pending = {0};
    unsigned used = 0;
    for (size_t i = 0; i < count; i += LANES) {
        Words some = words_load(words + i);
        pending |= some << used;
        used += width;
        if (used >= 64) {
            words_store(next, pending);
            next += sizeof(Words);
            used -= 64;
            pending = some >> (width - used);
        }
    }
    if (used > 0) {
        words_store(next, pending);
        next += sizeof(Words);
    }
    return (size_t)(next - packed);
}

/* The words from index `i` on. Whatever was packed next is likely to be wanted next. */
KERNEL_INLINE Words words_unpacked(const char *packed, unsigned bits, size_t i) {
    enum { FETCH_AHEAD = 16384 };
    size_t at = i / LANES * bits;
    const char *from = packed + at / 64 * sizeof(Words);
    __builtin_prefetch((const void *)((uintptr_t)from + FETCH_AHEAD), 0, 2);
    /* If these are the same vector, the mask removes what the second adds. */
    Words first = words_load(from);
    Words last = words_load(packed + (at + bits - 1) / 64 * sizeof(Words));
    return (first >> at % 64 | last << -at % 64) & ((UINT64_C(1) << bits) - 1);
}

static void unpack_words(const char *packed, size_t count, unsigned bits, uint64_t *words) {
    for (size_t i = 0; i < count; i += LANES)
        words_store(words + i, words_unpacked(packed, bits, i));
}

static void unpack_decimals(const char *packed, size_t count, unsigned bits, int places,
                            NumbersOut out) {
    DecimalScale scale = decimal_scales[places];
    for (size_t i = 0; i < count; i += LANES) {
        Words words = words_unpacked(packed, bits, i);
        Lanes high = decode_high(words, scale);
        lanes_store(out.high + i, high);
        if (out.low)
            lanes_store(out.low + i, decode_low(words, high, scale));
    }
}

static const PackingKernels packing_kernels = {encode_decimals, pack_words, unpack_words,
                                               unpack_decimals};
