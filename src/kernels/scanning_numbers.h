/* Converts decimal fields to doubles, one field in each lane.
 *
 * A tile of fields goes through several short loops, which overlap better in the CPU than one long:
 *
 *   take     any spaces, quotes, symbols and exponents off the fields (scanning_affixes.h)
 *   gather   the words that end at each field's end (scanning_digits.h)
 *   parse    them: mask off what precedes the field, close the gap left by the decimal mark, and
 *            check that only digits remain
 *   scale    the digits, summed to an integer, by a power of ten
 *
 * One division of exact operands is correctly rounded (Clinger, "How to read floating point numbers
 * accurately"). An integer too long for that is held as two doubles (tens.h).
 *
 * With AVX-512, a tile of plain numbers takes the shorter way of scanning_plain.h. */
#pragma once

#include "kernels/dd_lanes.h"
#include "kernels/scanning_digits.h"
#include "kernels/tens.h"

#ifdef KERNEL_SET_AVX512
#include "kernels/scanning_plain.h"
#endif

#include <float.h>

enum {
    LEAP = 16, /* places between the powers that two doubles hold, below */
    LEAPS = 8,
};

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

/* What some lane's power of ten calls for, besides one division. */
typedef struct {
    bool zeros;     /* a multiplication */
    bool two_words; /* for the power, or for an integer that would otherwise be rounded twice */
} Reach;

/* Sets each lane's zeros and places, and returns a bit for each that has them in range. */
static uint64_t apply_exponents(NumberTile *tile, size_t count, size_t words, Reach *reach) {
    const uint64_t exact_digits = words <= SHORT_NUMBER_WORDS ? DBL_DIG : number_room(words);
    uint64_t outside = 0;
    Words any_zeros = {0};
    Words inexact = {0};
    for (size_t i = 0; i < count; i += LANES) {
        Words written = words_load(&tile->places[i]);
        Words power = words_load(&tile->exponents[i]) - written;
        Words out = words_negative((EXACT_TENS - power) | (power + (LEAP * LEAPS - 1)));
        power &= ~out;
        Words places = -power & words_negative(power);
        words_store(&tile->zeros[i], power + places);
        words_store(&tile->places[i], places);
        Words size = words_load(&tile->outlines[i]) & ~HAD_MINUS;
        any_zeros |= -(power + places);
        inexact |= (EXACT_TENS - places) | (exact_digits + written - size);
        outside |= (uint64_t)lanes_bits((LaneMask)out) << i;
    }
    *reach = (Reach){lanes_bits((LaneMask)words_negative(any_zeros)),
                     lanes_bits((LaneMask)words_negative(inexact))};
    return ~outside;
}

KERNEL_INLINE Lanes digits_value(const NumberTile *tile, size_t i, size_t word) {
    return words_to_lanes(words_decimal(words_load(&tile->words[word][i])));
}

KERNEL_INLINE Words signs_of(const NumberTile *tile, size_t i) {
    return words_load(&tile->outlines[i]) & HAD_MINUS;
}

/* For up to 16 characters. With a mark the integer ends in a zero, and so is exact; without one it
 * is not divided, and so is rounded once. */
KERNEL_INLINE void scale_short(const NumberTile *tile, size_t i, size_t words, bool zeros,
                               double *high) {
    Lanes integer = digits_value(tile, i, 0);
    if (words > 1)
        integer = lanes_multiply_add(digits_value(tile, i, 1), lanes_all(1e8), integer);
    if (zeros)
        integer *= tens_at(&tile->zeros[i]);
    Lanes value = integer / tens_at(&tile->places[i]);
    words_store(high + i, (Words)value | signs_of(tile, i));
}

/* Every term of `rest` is an integer that is small enough to add exactly. */
KERNEL_INLINE DdLanes exact_integer(const NumberTile *tile, size_t i, size_t words) {
    size_t left = words - 1;
    DdLanes integer = {digits_value(tile, i, left), {0}};
    if (words > SHORT_NUMBER_WORDS)
        integer.high =
            lanes_multiply_add(integer.high, lanes_all(1e8), digits_value(tile, i, --left));
    UNROLLED
    for (size_t step = 0; step < left; step++) {
        Lanes shifted = integer.high * 1e8;
        Lanes rest = lanes_product_error(integer.high, lanes_all(1e8), shifted) +
                     digits_value(tile, i, left - 1 - step);
        integer = lanes_exact_sum(shifted, step > 0 ? rest + integer.low * 1e8 : rest);
    }
    return integer;
}

KERNEL_INLINE DdLanes distant_power(const NumberTile *tile, size_t i) {
    uint64_t leaps[LANES];
    uint64_t rest[LANES];
    words_store(leaps, words_load(&tile->places[i]) / LEAP);
    words_store(rest, words_load(&tile->places[i]) % LEAP);
    return dd_lanes_multiply(
        (DdLanes){tens_at(rest), {0}},
        (DdLanes){lanes_look_up(leaps_high, leaps), lanes_look_up(leaps_low, leaps)});
}

/* Returns a bit for each lane that lies clear of a tie between two doubles. */
KERNEL_INLINE unsigned scale_long(const NumberTile *tile, size_t i, size_t words, Reach reach,
                                  double *high, double *low) {
    DdLanes integer = exact_integer(tile, i, words);
    if (reach.zeros)
        integer =
            dd_lanes_normal(dd_lanes_multiply(integer, (DdLanes){tens_at(&tile->zeros[i]), {0}}));
    DdLanes power =
        reach.two_words ? distant_power(tile, i) : (DdLanes){tens_at(&tile->places[i]), {0}};
    DdLanes value = divide_by_power(integer, power, reach.two_words);
    words_store(high + i, (Words)value.high | signs_of(tile, i));
    if (low)
        lanes_store(low + i, (Lanes)((Words)value.low ^ signs_of(tile, i)) + 0.0);
    return clear_of_ties(value);
}

/* Returns a bit for each field that it converted. */
KERNEL_INLINE uint64_t convert_as(Fields fields, const NumberShape *shape, size_t words,
                                  NumberTile *tile, double *high, double *low) {
    uint64_t parsed = parse_fields(fields, shape, words, tile);
    Reach reach = {.two_words = words == MOST_NUMBER_WORDS};
    if (shape->exponents)
        parsed &= apply_exponents(tile, fields.count, words, &reach);

    if (words <= SHORT_NUMBER_WORDS && !low && !reach.two_words) {
        for (size_t i = 0; i < fields.count; i += LANES)
            scale_short(tile, i, words, reach.zeros, high);
        return parsed;
    }
    uint64_t rounded = 0;
    for (size_t i = 0; i < fields.count; i += LANES)
        rounded |= (uint64_t)scale_long(tile, i, words, reach, high, low) << i;
    return parsed & rounded;
}

/* Each call of convert_as is compiled for a constant size. */
KERNEL_INLINE uint64_t convert_by_size(Fields fields, const NumberShape *shape, NumberTile *tile,
                                       double *high, double *low) {
    switch (shape->words) {
    case 1:
        return convert_as(fields, shape, 1, tile, high, low);
    case 2:
        return convert_as(fields, shape, 2, tile, high, low);
    case 3:
        return convert_as(fields, shape, 3, tile, high, low);
    default:
        return convert_as(fields, shape, MOST_NUMBER_WORDS, tile, high, low);
    }
}

/* Gives NaN for those of the fields in `left` that are missing, and returns the others. */
KERNEL_INLINE uint64_t fill_missing(Fields fields, ShortText word, uint64_t left, double *high,
                                    double *low) {
    for (uint64_t bits = left; bits; bits &= bits - 1) {
        size_t i = (size_t)__builtin_ctzll(bits);
        ByteRange span = field_span(&fields, i);
        size_t length = (size_t)(span.end - span.start);
        if (length > 0 && (length != word.length || (word_at(span.start) ^ word_at(word.bytes))
                                                        << (64 - 8 * length)))
            continue;
        high[i] = NAN;
        if (low)
            low[i] = 0;
        left ^= bits & -bits;
    }
    return left;
}

static uint64_t convert_shaped(const Fields *given, const NumberShape *shape, double *high,
                               double *low) {
    _Alignas(Lanes) NumberTile tile;
    TileBounds cell_bounds;
    Fields cells = *given;
    if (shape->padded)
        cells = take_spaces(cells, cell_bounds);
    if (shape->quoted)
        cells = take_quotes(cells, cell_bounds);
    if (shape->quoted && shape->padded)
        cells = take_spaces(cells, cell_bounds);

    TileBounds digit_bounds;
    Fields digits = cells;
    if (shape->adorned)
        digits = take_adornments(digits, shape, digit_bounds, tile.adornments);
    if (shape->exponents)
        digits = take_exponents(digits, digit_bounds, tile.exponents);

    uint64_t left = every_field(&cells) & ~convert_by_size(digits, shape, &tile, high, low);
    return left ? fill_missing(cells, shape->missing, left, high, low) : 0;
}

#ifdef KERNEL_SET_AVX512
KERNEL_INLINE bool looks_plain(const NumberShape *shape, char end) {
    bool affixes = shape->padded || shape->quoted || shape->adorned || shape->exponents;
    bool numeric_end = end == shape->mark || (end >= '-' && end <= '9');
    return shape->words < MOST_NUMBER_WORDS && !affixes && !numeric_end;
}

/* The first field is taken as typical. If any is not plain, the whole tile is converted again. */
static uint64_t convert_numbers(const Fields *fields, const NumberShape *shape, double *high,
                                double *low) {
    if (low || fields->count == 0 || !looks_plain(shape, *field_span(fields, 0).end))
        return convert_shaped(fields, shape, high, low);
    ByteRange first = field_span(fields, 0);
    bool narrow = shape->words <= SHORT_NUMBER_WORDS && first.end - first.start < NARROW_DIGITS;
    uint64_t left = every_field(fields) &
                    ~(narrow ? convert_plain(NARROW, *fields, shape->mark, *first.end, high)
                             : convert_plain(WIDE, *fields, shape->mark, *first.end, high));
    if (!left || !fill_missing(*fields, shape->missing, left, high, NULL))
        return 0;
    /* The shape has had no cause to widen for the numbers that were converted here. */
    NumberShape as_wide = *shape;
    as_wide.words = SHORT_NUMBER_WORDS + !narrow;
    return convert_shaped(fields, &as_wide, high, NULL);
}
#else
#define convert_numbers convert_shaped
#endif
