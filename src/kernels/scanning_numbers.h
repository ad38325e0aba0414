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
#include "kernels/scanning.h"

enum {
    EXACT_TENS = 22,      /* 10^22 is the last power that a double holds */
    MOST_PLACES = 44,     /* and two doubles hold its square */
    MOST_CHARACTERS = 23, /* so that the digits before the last eight are exact in a double */
};

static const double tens[MOST_PLACES + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14,
    1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25, 1e26, 1e27, 1e28, 1e29,
    1e30, 1e31, 1e32, 1e33, 1e34, 1e35, 1e36, 1e37, 1e38, 1e39, 1e40, 1e41, 1e42, 1e43, 1e44};

/* What rounding took from each of the above. */
static const double tens_low[MOST_PLACES + 1] = {[EXACT_TENS + 1] = 8388608.0,
                                                 16777216.0,
                                                 -905969664.0,
                                                 -4764729344.0,
                                                 -13287555072.0,
                                                 416880263168.0,
                                                 8566849142784.0,
                                                 -19884624838656.0,
                                                 364103705034752.0,
                                                 -5366162204393472.0,
                                                 54424769012957184.0,
                                                 544247690129571840.0,
                                                 3136633892082024448.0,
                                                 -42420637374017961984.0,
                                                 461237341797878857728.0,
                                                 2251190176543965970432.0,
                                                 60290833628396821413888.0,
                                                 -303786028427003666890752.0,
                                                 -620008645040778319495168.0,
                                                 -44885712678075916785549312.0,
                                                 -139372116959414099130712064.0,
                                                 -8821361405306422640701865984.0};

typedef struct {
    /* Word 0 is a field's last. Gathered as text, and parsed in place to a digit in each byte. */
    uint64_t words[MOST_NUMBER_WORDS][TILE_FIELDS];
    uint64_t outlines[TILE_FIELDS]; /* the length, above the first byte: one store for both */
    int64_t exponents[TILE_FIELDS];

    /* From parse. The value is the digits x 10^zeros / 10^places, ORed with signs. */
    uint64_t zeros[TILE_FIELDS], places[TILE_FIELDS];
    uint64_t signs[TILE_FIELDS]; /* the sign bit, or the bits of a NaN */
} NumberTile;

KERNEL_INLINE bool is_decimal_digit(char byte) {
    return (uint8_t)(byte - '0') < 10;
}

/* Takes an exponent off the end of a field: e5, e-5, E+05 and the like. */
KERNEL_INLINE int64_t take_exponent(const char *start, const char **end) {
    const char *digits = *end - 1 - is_decimal_digit((*end)[-2]);
    bool negative = digits[-1] == '-';
    const char *letter = digits - 1 - (negative | (digits[-1] == '+'));
    if ((*letter | ' ') != 'e' || letter <= start || !is_decimal_digit(letter[-1]) ||
        !is_decimal_digit((*end)[-1]))
        return 0;
    int64_t size = (*end)[-1] - '0' + (*end - digits - 1) * 10 * (*digits - '0');
    *end = letter;
    return negative ? -size : size;
}

KERNEL_INLINE void take_wrapping(const char **start, const char **end) {
    while (**start == ' ' && *start < *end)
        ++*start;
    while ((*end)[-1] == ' ' && *start < *end)
        --*end;
    if (**start == '"' && (*end)[-1] == '"' && *end - *start > 1) {
        ++*start;
        --*end;
    }
    if (*end - *start < 2)
        return;
    if ((**start == '+' || **start == '$') && is_decimal_digit((*start)[1]))
        ++*start;
    else if ((*end)[-1] == '%' && is_decimal_digit((*end)[-2]))
        --*end;
}

KERNEL_INLINE void gather_fields(const Fields *fields, NumberShape shape, bool wrapped,
                                 NumberTile *tile) {
    const char *bytes = fields->bytes;
    const uint32_t *bounds = fields->bounds;
    const size_t stride = fields->stride;
    const size_t count = fields->count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, bounds += stride) {
        const char *start = bytes + bounds[0] + 1;
        const char *end = bytes + bounds[1];
        if (wrapped)
            take_wrapping(&start, &end);
        if (shape.exponents)
            tile->exponents[i] = take_exponent(start, &end);
        tile->outlines[i] = (uint64_t)(end - start) << 8 | (uint8_t)*start;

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
        Words moved = digits[w] << 8 | (w + 1 < words ? digits[w + 1] >> 56 : (Words){0});
        digits[w] = (staying & digits[w]) | (~staying & moved);
        following += (words > 1 ? staying : after_mark) & EVERY_BYTE(1);
        none_yet &= none_here;
    }
    *unmarked = (LaneMask)none_yet;
    return (LaneMask)(words_sum_bytes(following) & ~(words > 1 ? none_yet : (Words){0}));
}

/* Sets the powers of ten for the lanes from `i`, and returns those that have them in range. */
KERNEL_INLINE LaneMask apply_exponents(NumberTile *tile, size_t i, LaneMask places) {
    LaneMask power = (LaneMask)words_load(&tile->exponents[i]) - places;
    LaneMask in_range = (power >= -MOST_PLACES) & (power <= EXACT_TENS);
    power &= in_range;
    words_store(&tile->zeros[i], (Words)(power & (power > 0)));
    words_store(&tile->places[i], (Words)(-power & (power < 0)));
    return in_range;
}

/* Parses the lanes from `i`, and returns a bit for each that is a number or missing. */
KERNEL_INLINE unsigned parse_lanes(NumberTile *tile, size_t i, NumberShape shape) {
    Words outline = words_load(&tile->outlines[i]);
    LaneMask length = (LaneMask)(outline >> 8);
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

    Words above_nine = {0};
#pragma GCC unroll 16
    for (size_t w = 0; w < shape.words; w++) {
        above_nine |= digits[w] | (digits[w] + EVERY_BYTE(0x80 - 10));
        words_store(&tile->words[w][i], digits[w]);
    }
    int64_t room = shape.words < MOST_NUMBER_WORDS ? 8 * (int64_t)shape.words : MOST_CHARACTERS;
    LaneMask has_digit = size - unmarked > 1;
    LaneMask valid = has_digit & (((above_nine & EVERY_BYTE(0x80)) | (Words)(size > room)) == 0);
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
    if (shape.exponents)
        integer = dd_lanes_normal(
            dd_lanes_multiply(integer, (DdLanes){lanes_look_up(tens, &tile->zeros[i]), {0}}));
    Lanes divisor = lanes_look_up(tens, &tile->places[i]);
    Lanes quotient = integer.high / divisor;
    Lanes product = quotient * divisor;
    Lanes remainder = integer.high - product - lanes_product_error(quotient, divisor, product);
    remainder += integer.low;
    if (shape.exponents)
        remainder -= quotient * lanes_look_up(tens_low, &tile->places[i]);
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
    if (shape.wrapped || shape.exponents)
        gather_fields(fields, shape, true, &tile);
    else
        gather_fields(fields, shape, false, &tile);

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
static uint64_t convert_numbers(const Fields *fields, const NumberShape *shape, double *high,
                                double *low) {
    NumberShape fixed = {
        .wrapped = shape->wrapped, .mark = shape->mark, .missing_length = shape->missing_length};
    if (shape->missing_length)
        fixed.missing_word = shape->missing_word ^ EVERY_BYTE('0')
                                                       << 8 * (8 - shape->missing_length);
    if (shape->exponents) {
        fixed.exponents = true;
        fixed.words = MOST_NUMBER_WORDS;
        return convert_as(fields, fixed, high, low);
    }
    switch (shape->words) {
    case 1:
        fixed.words = 1;
        return convert_as(fields, fixed, high, low);
    case 2:
        fixed.words = 2;
        return convert_as(fields, fixed, high, low);
    default:
        fixed.words = MOST_NUMBER_WORDS;
        return convert_as(fields, fixed, high, low);
    }
}
