/* A decimal's word is 2 (n + 1) + s, where n is its digits as an integer and s its sign, so that
 * -0.0 survives. The word 0 is NaN.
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

KERNEL_INLINE Lanes digits_of_words(Words words) {
    return (Lanes)(words >> 1 | (Words)lanes_all(0x1p52)) - (0x1p52 + 1);
}

/* Multiplying is quicker than dividing, and rounds the other way less than once in a million. */
KERNEL_INLINE Lanes decode_high(Words words, DecimalScale scale) {
    Lanes digits = digits_of_words(words);
    Lanes size = lanes_multiply_add(digits, lanes_all(scale.head), digits * scale.tail);
    return lanes_select(digits < 0, lanes_all(NAN), (Lanes)((Words)size | words << 63));
}

KERNEL_INLINE Lanes decode_low(Words words, Lanes high, DecimalScale scale) {
    Lanes digits = digits_of_words(words);
    Lanes product = high * scale.power;
    Lanes remainder = (Lanes)((Words)digits | words << 63) - product -
                      lanes_product_error(high, lanes_all(scale.power), product);
    return lanes_keep(digits >= 0, remainder / scale.power + 0.0);
}

/* Stops at the first vector that would not be decoded as it was. */
KERNEL_INLINE bool encode_at_scale(Numbers numbers, size_t count, DecimalScale scale,
                                   uint64_t *out) {
    for (size_t i = 0; i < count; i += LANES) {
        Lanes high = lanes_load_some(numbers.high + i, count - i);
        Lanes size = lanes_abs(high);
        Lanes rounded = lanes_multiply_add(size, lanes_all(scale.power), lanes_all(0x1p52 + 1));
        Words words = ((Words)rounded << 12 >> 11 | (Words)high >> 63) & (Words)(size >= 0);
        words_store(out + i, words);
        Words lost = (Words)high ^ (Words)decode_high(words, scale);
        if (numbers.low)
            lost |= (Words)lanes_load_some(numbers.low + i, count - i) ^
                    (Words)decode_low(words, high, scale);
        if (lanes_bits((LaneMask)words_negative(lost | -lost)))
            return false;
    }
    return true;
}

static int encode_decimals(Numbers numbers, size_t count, uint64_t *words) {
    for (size_t places = 0; places < sizeof decimal_scales / sizeof *decimal_scales; places++)
        if (encode_at_scale(numbers, count, decimal_scales[places], words))
            return (int)places;
    return NOT_DECIMALS;
}

static void decode_decimals(const uint64_t *words, size_t count, int places, NumbersOut out) {
    DecimalScale scale = decimal_scales[places];
    for (size_t i = 0; i < count; i += LANES) {
        Words some = words_load(words + i);
        Lanes high = decode_high(some, scale);
        lanes_store(out.high + i, high);
        if (out.low)
            lanes_store(out.low + i, decode_low(some, high, scale));
    }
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

static void unpack_words(const char *packed, size_t count, unsigned bits, uint64_t *words) {
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    for (size_t i = 0, at = 0; i < count; i += LANES, at += bits) {
        /* If these are the same vector, the mask removes what the second adds. */
        Words first = words_load(packed + at / 64 * sizeof(Words));
        Words last = words_load(packed + (at + bits - 1) / 64 * sizeof(Words));
        words_store(words + i, (first >> at % 64 | last << -at % 64) & mask);
    }
}

static const PackingKernels packing_kernels = {encode_decimals, decode_decimals, pack_words,
                                               unpack_words};
