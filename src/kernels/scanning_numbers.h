/* Converts decimal fields to doubles, one field in each lane and without branches.
 *
 * A tile of fields goes through three short loops, which overlap better in the CPU than one long:
 *
 *   gather   copies the words that end at each field's end
 *   parse    masks off what precedes the field, closes the gap left by the decimal mark, and
 *            checks that only digits remain
 *   scale    sums the digits to an integer, and divides it by a power of ten
 *
 * One division of exact operands is correctly rounded (Clinger, "How to read floating point numbers
 * accurately"). An integer too long for that is held as two doubles, and the division's remainder
 * both corrects the quotient and gives the low word. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/dd_lanes.h"
#include "kernels/scanning.h"
#include "kernels/scanning_affixes.h"

enum {
    EXACT_TENS = 22,      /* 10^22 is the last power that a double holds */
    MOST_CHARACTERS = 23, /* so that the digits before the last eight are exact in a double */
    LEAP = 16,            /* places between the powers that two doubles hold, below */
    LEAPS = 8,
};

/* The spare entries are for lanes that hold no number. */
static const double tens[8 * MOST_NUMBER_WORDS + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Each power of 10^LEAP, and what rounding took from it. */
static const double leaps_high[LEAPS] = {1e0, 1e16, 1e32, 1e48, 1e64, 1e80, 1e96, 1e112};
static const double leaps_low[LEAPS] = {0,
                                        0,
                                        -5366162204393472.0,
                                        -4.38458430450762e+31,
                                        -2.1320419009454396e+47,
                                        -2.6609864708367274e+61,
                                        -4.9861653971908895e+79,
                                        6.988006530736956e+95};

/* A field's outline holds its first byte, these flags and its length, to take only one store. */
enum { LEADING_ZERO = 1 << 8, HAS_SYMBOL = 1 << 9, LENGTH_SHIFT = 10 };

typedef struct {
    /* Word 0 is a field's last. Gathered as text, and parsed in place to a digit in each byte. */
    uint64_t words[MOST_NUMBER_WORDS][TILE_FIELDS];
    uint64_t outlines[TILE_FIELDS];
    int64_t exponents[TILE_FIELDS];

    /* From parse. The value is the digits x 10^zeros / 10^(places + LEAP x leaps). */
    uint64_t zeros[TILE_FIELDS], places[TILE_FIELDS], leaps[TILE_FIELDS];
    uint64_t signs[TILE_FIELDS]; /* to OR with it: the sign bit, or the bits of a NaN */
} NumberTile;

KERNEL_INLINE void gather_fields(const Fields *fields, NumberShape shape, NumberTile *tile) {
    const char *bytes = fields->bytes;
    const uint32_t *bounds = fields->bounds;
    const size_t stride = fields->stride;
    const size_t count = fields->count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, bounds += stride) {
        const char *start = bytes + bounds[0] + 1;
        const char *end = bytes + bounds[1];
        if (shape.wrapped)
            take_wrapping(&start, &end);
        Adornments taken = {0};
        if (shape.adorned)
            taken = take_adornments(&start, &end, &shape);
        if (shape.exponents)
            tile->exponents[i] = take_exponent(start, &end);
        tile->outlines[i] = (uint64_t)(end - start + taken.minus) << LENGTH_SHIFT |
                            (taken.minus ? '-' : (uint8_t)*start);
        if (shape.adorned)
            tile->outlines[i] |=
                (*start == '0' ? LEADING_ZERO : 0U) | (taken.symbol ? HAS_SYMBOL : 0U);

#pragma GCC unroll 16
        for (size_t w = 0; w < shape.words; w++)
            memcpy(&tile->words[w][i], end - 8 * (w + 1), 8);
    }
    for (size_t i = count; i % LANES; i++) {
        tile->outlines[i] = 0;
        tile->exponents[i] = 0;
        for (size_t w = 0; w < shape.words; w++)
            tile->words[w][i] = 0;
    }
}

/* Moves the bytes of word `w` that are not `staying` up by one. */
KERNEL_INLINE void move_up(Words *digits, size_t words, size_t w, Words staying) {
    Words moved = digits[w] << 8 | (w + 1 < words ? digits[w + 1] >> 56 : (Words){0});
    digits[w] = (staying & digits[w]) | (~staying & moved);
}

/* Removes each lane's last decimal mark, moving the bytes before it up by one. Returns how many
 * bytes follow it, and says which lanes had none. */
KERNEL_INLINE LaneMask close_gap(Words *digits, size_t words, char mark, LaneMask *unmarked) {
    const uint64_t looked_for = mark ? EVERY_BYTE(1) : 0;
    Words none_yet = ~(Words){0};
    Words following = {0};
#pragma GCC unroll 16
    for (size_t w = 0; w < words; w++) {
        Words marks = (Words)((Bytes)digits[w] == (uint8_t)(mark ^ '0')) & looked_for;
        Words none_here = (Words)(marks == 0);
        Words after_mark = -(marks << 8);
        Words staying = none_yet & (none_here | after_mark);
        move_up(digits, words, w, staying);
        following += (words > 1 ? staying : after_mark) & EVERY_BYTE(1);
        none_yet &= none_here;
    }
    *unmarked = (LaneMask)none_yet;
    return (LaneMask)(words_sum_bytes(following) & ~(words > 1 ? none_yet : (Words){0}));
}

/* Removes separators of thousands for as long as one precedes every three digits, and returns how
 * many. Any other stays, and spoils its number. */
KERNEL_INLINE LaneMask close_groups(Words *digits, NumberShape shape, LaneMask places) {
    const uint8_t separator = (shape.mark == '.' ? ',' : '.') ^ '0';
    LaneMask groups = {0};
    for (LaneMask going = groups == 0;; groups -= going) {
        places += 3;
        Words staying[MOST_NUMBER_WORDS];
        Words found = {0};
#pragma GCC unroll 16
        for (size_t w = 0; w < shape.words; w++) {
            LaneMask after = places - 8 * (int64_t)w;
            staying[w] = words_last_bytes(after);
            found |=
                (Words)((Bytes)digits[w] == separator) & words_last_bytes(after + 1) & ~staying[w];
        }
        going &= found != 0;
        if (!lanes_bits(going))
            return groups;
#pragma GCC unroll 16
        for (size_t w = 0; w < shape.words; w++)
            move_up(digits, shape.words, w, staying[w] | (Words)~going);
    }
}

/* Returns the lanes that have no groups, or before them one to three digits that do not start with
 * a zero. `whole` counts the characters before the decimal mark. */
KERNEL_INLINE LaneMask groups_are_led(LaneMask groups, LaneMask whole, Words outline) {
    LaneMask leading = whole - 4 * groups;
    return (groups == 0) | ((leading > 0) & (leading <= 3) & ((outline & LEADING_ZERO) == 0));
}

/* Sets the powers of ten for the lanes from `i`, and returns those that have them in range. */
KERNEL_INLINE LaneMask apply_exponents(NumberTile *tile, size_t i, LaneMask places) {
    LaneMask power = (LaneMask)words_load(&tile->exponents[i]) - places;
    LaneMask in_range = (power > -(int64_t)LEAP * LEAPS) & (power <= EXACT_TENS);
    power &= in_range;
    words_store(&tile->zeros[i], (Words)(power & (power > 0)));
    Words below = (Words)(-power & (power < 0));
    words_store(&tile->places[i], below % LEAP);
    words_store(&tile->leaps[i], below / LEAP);
    return in_range;
}

/* Parses the lanes from `i`, and returns a bit for each that is a number or missing. */
KERNEL_INLINE unsigned parse_lanes(NumberTile *tile, size_t i, NumberShape shape) {
    Words outline = words_load(&tile->outlines[i]);
    LaneMask length = (LaneMask)(outline >> LENGTH_SHIFT);
    LaneMask negative = (outline & UINT8_MAX) == '-';
    LaneMask size = length + negative;
    Words digits[MOST_NUMBER_WORDS];
#pragma GCC unroll 16
    for (size_t w = 0; w < shape.words; w++)
        digits[w] = (words_load(&tile->words[w][i]) ^ EVERY_BYTE('0')) &
                    words_last_bytes(size - 8 * (int64_t)w);
    LaneMask missing = (length == 0) | ((length == (int64_t)shape.missing_length) &
                                        (digits[0] == shape.missing_word));
    LaneMask unmarked;
    LaneMask places = close_gap(digits, shape.words, shape.mark, &unmarked);
    LaneMask valid = size - unmarked > 1;
    LaneMask whole = size - unmarked - 1 - places;
    if (shape.adorned && shape.percentages)
        valid &= (outline & HAS_SYMBOL) != 0;
    if (shape.adorned && shape.mark)
        valid &= groups_are_led(close_groups(digits, shape, places), whole, outline);

    Words above_nine = {0};
#pragma GCC unroll 16
    for (size_t w = 0; w < shape.words; w++) {
        above_nine |= digits[w] | (digits[w] + EVERY_BYTE(0x80 - 10));
        words_store(&tile->words[w][i], digits[w]);
    }
    int64_t room = shape.words < MOST_NUMBER_WORDS ? 8 * (int64_t)shape.words : MOST_CHARACTERS;
    valid &= ((above_nine & EVERY_BYTE(0x80)) | (Words)(size > room)) == 0;
    if (shape.exponents)
        valid &= apply_exponents(tile, i, places);
    else
        words_store(&tile->places[i], (Words)places);
    words_store(&tile->signs[i], (Words)negative << 63 | (Words)missing >> 1);
    return lanes_bits(valid | missing);
}

KERNEL_INLINE Lanes digits_value(const NumberTile *tile, size_t i, size_t word) {
    return words_to_lanes(words_decimal(words_load(&tile->words[word][i])));
}

/* For up to 16 characters: 15 digits are exact, and 16 have no mark and so are rounded once. */
KERNEL_INLINE void scale_short(const NumberTile *tile, size_t i, size_t words, double *high) {
    Lanes integer = digits_value(tile, i, 0);
    if (words > 1)
        integer = lanes_multiply_add(digits_value(tile, i, 1), lanes_all(1e8), integer);
    Lanes value = integer / lanes_look_up(tens, &tile->places[i]);
    words_store(high + i, (Words)value | words_load(&tile->signs[i]));
}

KERNEL_INLINE DdLanes exact_integer(const NumberTile *tile, size_t i, size_t words) {
    DdLanes lower = {digits_value(tile, i, 0), {0}};
    if (words == 1)
        return lower;
    Lanes upper = digits_value(tile, i, 1);
    if (words > 2)
        upper = lanes_multiply_add(digits_value(tile, i, 2), lanes_all(1e8), upper);
    Lanes shifted = upper * 1e8;
    Lanes rest = lanes_product_error(upper, lanes_all(1e8), shifted) + lower.high;
    return lanes_exact_sum(shifted, rest);
}

/* Returns a bit for each lane that lies clear of a tie between two doubles. */
KERNEL_INLINE unsigned scale_long(const NumberTile *tile, size_t i, NumberShape shape, double *high,
                                  double *low) {
    DdLanes integer = exact_integer(tile, i, shape.words);
    DdLanes power = {lanes_look_up(tens, &tile->places[i]), {0}};
    if (shape.exponents) {
        integer = dd_lanes_normal(
            dd_lanes_multiply(integer, (DdLanes){lanes_look_up(tens, &tile->zeros[i]), {0}}));
        power = dd_lanes_multiply(power, (DdLanes){lanes_look_up(leaps_high, &tile->leaps[i]),
                                                   lanes_look_up(leaps_low, &tile->leaps[i])});
    }
    Lanes divisor = power.high;
    Lanes quotient = integer.high / divisor;
    Lanes product = quotient * divisor;
    Lanes remainder = integer.high - product - lanes_product_error(quotient, divisor, product);
    remainder += integer.low;
    if (shape.exponents)
        remainder -= quotient * power.low;
    Lanes correction = remainder / divisor;
    Lanes value = quotient + correction;
    Lanes lost = correction - (value - quotient);

    Words signs = words_load(&tile->signs[i]);
    LaneMask missing = signs << 1 != 0;
    words_store(high + i, (Words)value | signs);
    if (low)
        lanes_store(low + i, lanes_keep(~missing, (Lanes)((Words)lost ^ signs)) + 0.0);
    return lanes_bits(value + lost * (1 + 0x1p-40) == value);
}

KERNEL_INLINE uint64_t convert_as(const Fields *fields, NumberShape shape, double *high,
                                  double *low) {
    _Alignas(Lanes) NumberTile tile;
    const size_t count = fields->count;
    gather_fields(fields, shape, &tile);

    uint64_t parsed = 0;
    for (size_t i = 0; i < count; i += LANES)
        parsed |= (uint64_t)parse_lanes(&tile, i, shape) << i;

    uint64_t rounded = 0;
    if (shape.words < MOST_NUMBER_WORDS && !low) {
        for (size_t i = 0; i < count; i += LANES)
            scale_short(&tile, i, shape.words, high);
        rounded = UINT64_MAX;
    } else {
        for (size_t i = 0; i < count; i += LANES)
            rounded |= (uint64_t)scale_long(&tile, i, shape, high, low) << i;
    }
    return count ? ~(parsed & rounded) & (UINT64_MAX >> (TILE_FIELDS - count)) : 0;
}

/* Each call of convert_as is compiled for a constant size. */
KERNEL_INLINE uint64_t convert_by_size(const Fields *fields, NumberShape shape, double *high,
                                       double *low) {
    if (shape.exponents) {
        shape.words = MOST_NUMBER_WORDS;
        return convert_as(fields, shape, high, low);
    }
    switch (shape.words) {
    case 1:
        shape.words = 1;
        return convert_as(fields, shape, high, low);
    case 2:
        shape.words = 2;
        return convert_as(fields, shape, high, low);
    default:
        shape.words = MOST_NUMBER_WORDS;
        return convert_as(fields, shape, high, low);
    }
}

/* Bare numbers, by far the commonest, get code of their own. */
static uint64_t convert_numbers(const Fields *fields, const NumberShape *shape, double *high,
                                double *low) {
    NumberShape own = *shape;
    own.missing_word = 0;
    if (shape->missing_length)
        own.missing_word = shape->missing_word ^ EVERY_BYTE('0') << 8 * (8 - shape->missing_length);
    if (own.wrapped || own.adorned)
        return convert_by_size(fields, own, high, low);
    own.wrapped = own.adorned = false;
    return convert_by_size(fields, own, high, low);
}
