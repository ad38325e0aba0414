/* From a tile of fields to their digits, one field in each lane and without branches. */
#pragma once

#include "kernels/scanning_affixes.h"

typedef struct {
    /* Word 0 is a field's last. Gathered as text, and parsed in place to a digit in each byte. */
    uint64_t words[MOST_NUMBER_WORDS][TILE_FIELDS];
    uint64_t outlines[TILE_FIELDS]; /* HAD_MINUS, and the number of characters after the sign */
    uint64_t adornments[TILE_FIELDS], exponents[TILE_FIELDS];
    /* The value is the digits x 10^zeros / 10^places. */
    uint64_t zeros[TILE_FIELDS], places[TILE_FIELDS];
} NumberTile;

/* What its first byte adds to a field's length to make its outline. */
static const uint64_t outline_changes[256] = {['-'] = HAD_MINUS - 1};

KERNEL_INLINE void gather_field(Fields fields, size_t i, size_t words, NumberTile *tile) {
    uint64_t both = word_at(fields.bounds + i * fields.stride); /* loads are what this waits for */
    size_t start = (size_t)(uint32_t)both + 1;
    size_t end = (size_t)(both >> 32);
    tile->outlines[i] = end - start + outline_changes[(uint8_t)fields.bytes[start]];
    UNROLLED
    for (size_t w = 0; w < words; w++)
        tile->words[w][i] = word_at(fields.bytes + end - 8 * (w + 1));
}

/* With blanks to fill the last vector. */
KERNEL_INLINE void gather_fields(Fields fields, size_t words, NumberTile *tile) {
    for (size_t i = 0; i < fields.count; i++)
        gather_field(fields, i, words, tile);
    for (size_t i = fields.count; i % LANES; i++) {
        tile->outlines[i] = 0;
        for (size_t w = 0; w < words; w++)
            tile->words[w][i] = 0;
    }
}

/* Moves what follows the decimal mark onto it, which leaves a zero at the end: 12.5 becomes 1250.
 * Returns the number of places, with that zero. A second mark stays, and spoils its number. */
KERNEL_INLINE Words close_gap(Words *digits, size_t words, char mark) {
    const uint64_t looked_for = mark ? EVERY_BYTE(1) : 0;
    Words moving = {0};
    Words places = {0};
    UNROLLED
    for (size_t w = words; w-- > 0;) {
        moving = -((words_find(digits[w], mark ^ '0') & looked_for) | moving >> 63);
        Words moved = digits[w] >> 8 | (w > 0 ? digits[w - 1] << 56 : (Words){0});
        digits[w] = words_select(moving, moved, digits[w]);
        places += moving & EVERY_BYTE(1);
    }
    return words_sum_bytes(places);
}

/* Returns the lanes in which `byte` precedes the last `places`. */
KERNEL_INLINE Words find_before(const Words *digits, size_t words, Words places, char byte) {
    Words found = {0};
    UNROLLED
    for (size_t w = 0; w < words; w++)
        found |= words_find(digits[w], byte ^ '0') & words_among_last(places + 1, w) &
                 ~words_among_last(places, w);
    return ~words_equal(found, (Words){0});
}

/* In the `chosen` lanes, removes the byte that precedes the last `places`. */
KERNEL_INLINE void remove_before(Words *digits, size_t words, Words places, Words chosen) {
    UNROLLED
    for (size_t w = 0; w < words; w++) {
        Words moved = digits[w] << 8 | (w + 1 < words ? digits[w + 1] >> 56 : (Words){0});
        digits[w] = words_select(words_among_last(places, w) | ~chosen, digits[w], moved);
    }
}

/* Removes separators of thousands for as long as one precedes every three digits. Any other stays,
 * and spoils its number. `whole` counts the characters before the decimal mark, of which the first
 * one to three must not start with a zero. Returns all ones in the lanes at fault. */
KERNEL_INLINE Words close_groups(Words *digits, size_t words, ShortText separator, Words places,
                                 Words whole, Words adornments) {
    Words faults = {0};
    Words grouped = {0};
    for (Words going = ~grouped;; grouped |= going) {
        places += 3;
        going &= find_before(digits, words, places, separator.bytes[separator.length - 1]);
        if (!lanes_bits((LaneMask)going))
            break;
        remove_before(digits, words, places, going);
        for (size_t k = separator.length - 1; k-- > 0;) {
            faults |= going & ~find_before(digits, words, places, separator.bytes[k]);
            remove_before(digits, words, places, going);
        }
        whole -= going & (3 + separator.length);
    }
    return faults |
           (grouped & words_negative((whole - 1) | (3 - whole) | -(adornments & LEADING_ZERO)));
}

/* Parses the lanes from `i`, and returns a bit for each that is a number. A fault is the top bit of
 * any byte. */
KERNEL_INLINE unsigned parse_lanes(NumberTile *tile, size_t i, const NumberShape *shape,
                                   size_t words, bool adorned) {
    Words outline = words_load(&tile->outlines[i]);
    Words digits[MOST_NUMBER_WORDS];
    UNROLLED
    for (size_t w = 0; w < words; w++)
        digits[w] =
            (words_load(&tile->words[w][i]) ^ EVERY_BYTE('0')) & words_among_last(outline, w);
    Words too_long = (number_room(words) - outline) << 1;
    Words no_digit =
        words_equal(words_among_last(outline, 0), words_find(digits[0], shape->mark ^ '0'));
    Words faults = too_long | no_digit;

    Words places = close_gap(digits, words, shape->mark);
    if (adorned) {
        Words adornments = words_load(&tile->adornments[i]);
        if (shape->percentages)
            faults |= (adornments & HAD_SYMBOL) - 1;
        if (shape->separator.length)
            faults |= close_groups(digits, words, shape->separator, places,
                                   (outline & ~HAD_MINUS) - places, adornments);
        words_store(&tile->outlines[i], outline | (adornments & HAD_MINUS));
    }
    UNROLLED
    for (size_t w = 0; w < words; w++) {
        faults |= not_digits(digits[w]);
        words_store(&tile->words[w][i], digits[w]);
    }
    words_store(&tile->places[i], places);
    return lanes_bits((LaneMask)words_equal(faults & EVERY_BYTE(0x80), (Words){0}));
}

/* Gathering keeps the CPU's integer units busy and parsing its vector units, so they share a loop.
 * One runs far enough ahead that its stores are complete when the other loads them. */
KERNEL_INLINE uint64_t parse_bare_tile(Fields fields, const NumberShape *shape, size_t words,
                                       NumberTile *tile) {
    enum { LEAD = 16 };
    uint64_t parsed = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < LEAD; i++)
        gather_field(fields, i, words, tile);
    for (size_t i = 0; i < TILE_FIELDS; i += LANES) {
        if (i + LEAD < TILE_FIELDS) {
            UNROLLED
            for (size_t lane = 0; lane < LANES; lane++)
                gather_field(fields, i + LEAD + lane, words, tile);
        }
        parsed |= (uint64_t)parse_lanes(tile, i, shape, words, false) << i;
    }
    return parsed;
}

/* Returns a bit for each field that is a number. */
KERNEL_INLINE uint64_t parse_fields(Fields fields, const NumberShape *shape, size_t words,
                                    NumberTile *tile) {
    if (fields.count == TILE_FIELDS && !shape->adorned)
        return parse_bare_tile(fields, shape, words, tile);
    gather_fields(fields, words, tile);
    uint64_t parsed = 0;
    for (size_t i = 0; i < fields.count; i += LANES)
        parsed |= (uint64_t)parse_lanes(tile, i, shape, words, shape->adorned) << i;
    return parsed;
}
