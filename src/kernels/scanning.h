/* The kernels of the CSV reader: finding where fields end, and turning fields into numbers,
 * dates and codes. */
#pragma once

#include "base/text.h"
#include "kernels/keys.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    SCAN_BLOCK = 64,  /* bytes that are searched in one step */
    TILE_FIELDS = 64, /* converted in one call: one for each bit of its result */
    MOST_NUMBER_WORDS = 4,
    SHORT_NUMBER_WORDS = 2, /* whose digits need only one double */
};

/* The characters that a number may have. A long one's first two words must be exact in a double. */
static inline size_t number_room(size_t words) {
    return 8 * words - (words > SHORT_NUMBER_WORDS);
}

static inline uint64_t word_at(const void *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t fold_product(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return a * b ^ (uint64_t)(product >> 64);
}

static inline LevelKey key_with_sixteen(LevelKey key, const char *bytes) {
    uint64_t a = word_at(bytes);
    uint64_t b = word_at(bytes + 8);
    return (LevelKey){fold_product(a ^ 0xBF58476D1CE4E5B9U, b ^ key.first),
                      fold_product(b ^ 0x94D049BB133111EBU, a ^ key.second)};
}

/* For more than LEVEL_KEY_BYTES: two independent hashes. The last step may overlap the others. */
static inline LevelKey long_field_key(Text field) {
    LevelKey key = {0x9E3779B97F4A7C15U * field.length, 0xD6E8FEB86659FD93U * field.length};
    key = key_with_sixteen(key, field.bytes);
    for (size_t at = 16; at + 16 < field.length; at += 16)
        key = key_with_sixteen(key, field.bytes + at);
    key = key_with_sixteen(key, field.bytes + field.length - 16);
    key.second |= UINT64_C(1) << 63;
    return key;
}

/* What a search for separators found. They are the delimiters, CRs and LFs outside quotes. */
typedef struct {
    size_t count;
    size_t breaks;      /* the CRs and LFs among them */
    bool quoted_breaks; /* some CR or LF lies inside quotes */
    bool loose_quotes;  /* some field may go on after its closing quote */
} Separators;

/* Field i is what lies between the offsets bounds[i * stride] and bounds[i * stride + 1] of
 * `bytes`, which may be read for SCAN_BLOCK bytes on either side. It ends at a separator, and holds
 * none outside quotes. */
typedef struct {
    const char *bytes;
    const uint32_t *bounds;
    size_t stride, count;
} Fields;

/* A bit for each of up to TILE_FIELDS fields. */
static inline uint64_t every_field(const Fields *fields) {
    return fields->count ? UINT64_MAX >> (TILE_FIELDS - fields->count) : 0;
}

/* Up to 8 bytes, to be compared in one step. */
typedef struct {
    char bytes[8]; /* zero after the length */
    size_t length;
} ShortText;

/* What a column's numbers are expected to look like. The narrower, the faster. */
typedef struct {
    size_t words;      /* of 8 characters, besides a minus sign and an exponent */
    bool padded;       /* allow spaces at the ends, inside or outside any quotes */
    bool quoted;       /* allow quotes */
    bool adorned;      /* allow the separator, the symbol, a plus sign and accountants' brackets */
    bool exponents;    /* allow an exponent */
    char mark;         /* the decimal mark, or 0 for whole numbers only */
    ShortText missing; /* stands for a missing value, as an empty field does */
    ShortText symbol;  /* a currency or the percent sign */
    ShortText separator; /* of thousands */
    bool percentages;    /* if adorned, the symbol must follow each number */
} NumberShape;

typedef struct {
    /* Lists the offsets of the separators in whole blocks of text that start outside quotes, and
     * with a byte that is not a space or a quote. `offsets` has room for length + SCAN_BLOCK.
     *
     * A quote opens a field only at its start, spaces aside. Inside, two quotes stand for one. */
    Separators (*separate)(const char *bytes, size_t length, char delimiter, uint32_t *offsets);

    /* Counts the lines that end in the text, at a CR, an LF or both, whatever its quotes. It may
     * read SCAN_BLOCK bytes more. */
    size_t (*count_lines)(const char *bytes, size_t length);

    /* Converts up to TILE_FIELDS fields, as decimal_read would, with NaN for a missing value.
     * Returns a bit for each field that it could not convert. Values do not depend on the shape.
     * `low` may be NULL. Each output has room for 7 values more. */
    uint64_t (*convert)(const Fields *fields, const NumberShape *shape, double *high, double *low);

    /* The same for 2025-01-31 and 2025-01-31 14:30:05, with or without a T and a Z, which become
     * seconds since 1970. */
    uint64_t (*convert_dates)(const Fields *fields, bool quoted, double *seconds);

    /* Gives the codes of those fields whose keys are in the first slot that they would try, and
     * returns a bit for each of the others. `capacity` is a power of two, and `codes` has room for
     * 7 more. */
    uint64_t (*find_codes)(const Fields *fields, const LevelSlot *slots, size_t capacity,
                           int32_t *codes);
} ScanningKernels;
