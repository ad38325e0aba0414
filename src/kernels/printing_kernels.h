/* The kernels of printing.h. Each lane holds one number.
 *
 * The method is that of base/decimal_write.c, which serves every double. In the usual range it
 * needs no wide integers: the power of ten is a double, the scaled number is exactly a sum of two,
 * and so is each step from there. Nor does it meet the awkward cases. An end of the rounding
 * interval is never a multiple of ten, and a power of two scales to a whole number. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/printing.h"
#include "kernels/tens.h"

/* The inverse of words_to_lanes. */
KERNEL_INLINE Words lanes_to_words(Lanes whole) {
    return (Words)(whole + 0x1p52) ^ (Words)lanes_all(0x1p52);
}

/* upper * 10^8 + lower, both whole. */
typedef struct {
    Lanes upper, lower;
} Halves;

/* Leaves `lower` from 0 up to 10^8, given that it is above -10^8 and below 10^8. */
KERNEL_INLINE Halves borrow(Lanes upper, Lanes lower) {
    Lanes borrowed = lanes_keep(lower < 0, lanes_all(1));
    return (Halves){upper - borrowed, lanes_multiply_add(borrowed, lanes_all(1e8), lower)};
}

/* The digits of magnitude * scale, where `scale` makes the doubles from 1 up to 10 apart. */
KERNEL_INLINE Halves shortest_digits(Lanes magnitude, Lanes scale) {
    Lanes reach = (Lanes)((LaneMask)magnitude & (LaneMask)lanes_all(INFINITY)) * 0x1p-53 * scale;
    Lanes whole = magnitude * scale;
    Lanes rest = lanes_product_error(magnitude, scale, whole);
    Lanes upper = lanes_round(whole * 1e-8);
    Lanes nearest = lanes_multiply_add(upper, lanes_all(-1e8), whole) + lanes_round(rest);
    Lanes fraction = rest - lanes_round(rest);
    Lanes round = lanes_round((nearest + fraction) * 0.1) * 10;
    LaneMask within_reach = lanes_abs(round - nearest - fraction) < reach;
    return borrow(upper, lanes_select(within_reach, round, nearest));
}

/* One digit to a byte, the first in the lowest: each step halves every field at once. */
KERNEL_INLINE Words spread_digits(Lanes eight) {
    typedef uint16_t Halfwords __attribute__((vector_size(sizeof(Words))));
    Lanes first = lanes_round((eight - 4999.5) * 1e-4);
    Lanes second = lanes_multiply_add(first, lanes_all(-1e4), eight);
    Halfwords fours = (Halfwords)(lanes_to_words(first) | lanes_to_words(second) << 32);
    Halfwords twos = fours / 100 | (Halfwords)((Words)(fours % 100) << 16);
    return (Words)((twos << 8) - twos / 10 * ((10 << 8) - 1)); /* twos / 10 | twos % 10 << 8 */
}

/* A 1 in each byte up to the last that is not 0. */
KERNEL_INLINE Words mark_significant(Words digits) {
    digits |= digits >> 8;
    digits |= digits >> 16;
    digits |= digits >> 32;
    return (Words)((Bytes)digits != 0) & EVERY_BYTE(1);
}

/* A vector of numbers on their way to being spelled. */
typedef struct {
    Lanes magnitude, places, scale;
    Words shape; /* the last word of a Spelled */
    Halves top;  /* the 17th digit from the end, and the next eight */
    Lanes last;
    Words digits[SPELLED_DIGITS / sizeof(uint64_t)];
} Spelling;

/* Byte `field` of the shape. */
#define SHAPE(field, words) ((words) << 8 * (offsetof(Spelled, field) - SPELLED_DIGITS))

KERNEL_INLINE void choose_scale(Lanes value, Spelling *spelling) {
    const double log10_of_2 = 0.30103;
    LaneMask done = (lanes_abs(value) >= 1e-5) & (lanes_abs(value) < 0x1p53);
    spelling->magnitude = lanes_select(done, lanes_abs(value), lanes_all(1));
    spelling->shape = SHAPE(negative, (Words)value >> 63) | SHAPE(done, (Words)done & 1);
    Lanes binary_places = 1075 - words_to_lanes((Words)spelling->magnitude >> 52);
    spelling->places = lanes_round(binary_places * log10_of_2 + 0.499);
    uint64_t exponents[LANES];
    words_store(exponents, lanes_to_words(spelling->places));
    spelling->scale = tens_at(exponents);
}

KERNEL_INLINE void choose_digits(Spelling *spelling) {
    Halves number = shortest_digits(spelling->magnitude, spelling->scale);
    Lanes leading = lanes_round(number.upper * 1e-8);
    spelling->top = borrow(leading, lanes_multiply_add(leading, lanes_all(-1e8), number.upper));
    spelling->last = number.lower;
}

KERNEL_INLINE void separate_digits(Spelling *spelling) {
    spelling->digits[0] = lanes_to_words(spelling->top.upper) << 56;
    spelling->digits[1] = spread_digits(spelling->top.lower);
    spelling->digits[2] = spread_digits(spelling->last);
}

/* There are 16 digits or 17, before zeros are dropped from the end. */
KERNEL_INLINE void finish_spelling(const Spelling *spelling, Spelled *out) {
    Lanes point = SPELLED_DIGITS - spelling->places;
    Lanes start = lanes_min(8 - lanes_min(spelling->top.upper, lanes_all(1)), point - 1);
    Words middle = spelling->digits[1] | (Words)(spelling->last > 0) << 56;
    Words end =
        8 + words_sum_bytes(mark_significant(middle) + mark_significant(spelling->digits[2]));
    enum { WORDS = sizeof *out / sizeof(uint64_t), AT_ONCE = WORDS < +LANES ? WORDS : LANES };
    Lanes words[WORDS + LANES] = {
        (Lanes)(spelling->digits[0] | EVERY_BYTE('0')),
        (Lanes)(spelling->digits[1] | EVERY_BYTE('0')),
        (Lanes)(spelling->digits[2] | EVERY_BYTE('0')),
        (Lanes)(spelling->shape | SHAPE(start, lanes_to_words(start)) |
                SHAPE(point, lanes_to_words(point)) | SHAPE(end, end)),
    };
#pragma GCC unroll 2
    for (size_t w = 0; w < WORDS; w += AT_ONCE) {
        lanes_transpose(words + w);
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            memcpy((char *)&out[lane] + w * sizeof(uint64_t), &words[w + lane],
                   AT_ONCE * sizeof(uint64_t));
    }
}

#undef SHAPE

/* A number's steps form one chain, too long for the CPU to overlap with the next number's. So each
 * stage is done for all before the next begins. */
static void spell_kernel(const double *values, size_t count, Spelled *out) {
    Spelling spellings[SPELLED_AT_ONCE / LANES];
    size_t vectors = (count + LANES - 1) / LANES;
    for (size_t v = 0; v < vectors; v++)
        choose_scale(lanes_load_some(values + v * LANES, count - v * LANES), &spellings[v]);
    for (size_t v = 0; v < vectors; v++)
        choose_digits(&spellings[v]);
    for (size_t v = 0; v < vectors; v++)
        separate_digits(&spellings[v]);
    for (size_t v = 0; v < vectors; v++)
        finish_spelling(&spellings[v], out + v * LANES);
}

static const PrintingKernels printing_kernels = {.spell = spell_kernel};
