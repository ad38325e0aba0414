/* Takes what surrounds their digits off a tile of fields, by narrowing their bounds.
 * Bytes outside a field may be read, but never count. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/scanning.h"

/* The bounds of narrowed fields, two for each. */
typedef uint32_t TileBounds[2 * TILE_FIELDS];

typedef struct {
    const char *start, *end;
} ByteRange;

KERNEL_INLINE ByteRange field_span(const Fields *fields, size_t i) {
    const uint32_t *bounds = fields->bounds + i * fields->stride;
    return (ByteRange){fields->bytes + bounds[0] + 1, fields->bytes + bounds[1]};
}

KERNEL_INLINE void narrow_field(const Fields *fields, size_t i, ByteRange span, TileBounds bounds) {
    bounds[2 * i] = (uint32_t)(span.start - 1 - fields->bytes);
    bounds[2 * i + 1] = (uint32_t)(span.end - fields->bytes);
}

KERNEL_INLINE Fields narrowed(Fields fields, const TileBounds bounds) {
    return (Fields){fields.bytes, bounds, 2, fields.count};
}

/* Aligned columns have any number of spaces, so those are counted a word at a time. */
KERNEL_INLINE Fields take_spaces(Fields fields, TileBounds bounds) {
    const uint64_t spaces = EVERY_BYTE(' ');
    for (size_t i = 0; i < fields.count; i++) {
        ByteRange span = field_span(&fields, i);
        while (word_at(span.end - 8) == spaces && span.start < span.end)
            span.end -= 8;
        span.end -= __builtin_clzll((word_at(span.end - 8) ^ spaces) | 1) / 8;
        span.end = span.end < span.start ? span.start : span.end;
        while (word_at(span.start) == spaces && span.start < span.end)
            span.start += 8;
        span.start += __builtin_ctzll((word_at(span.start) ^ spaces) | UINT64_C(1) << 63) / 8;
        span.start = span.start > span.end ? span.end : span.start;
        narrow_field(&fields, i, span, bounds);
    }
    return narrowed(fields, bounds);
}

KERNEL_INLINE Fields take_quotes(Fields fields, TileBounds bounds) {
    for (size_t i = 0; i < fields.count; i++) {
        ByteRange span = field_span(&fields, i);
        if (*span.start == '"' && span.end[-1] == '"' && span.end - span.start > 1)
            span = (ByteRange){span.start + 1, span.end - 1};
        narrow_field(&fields, i, span, bounds);
    }
    return narrowed(fields, bounds);
}

/* The first and last words of each field, and how many bytes are to come off each end. */
typedef struct {
    uint64_t heads[TILE_FIELDS], tails[TILE_FIELDS];
    uint64_t prefixes[TILE_FIELDS], suffixes[TILE_FIELDS];
} EndsTile;

KERNEL_INLINE void gather_ends(Fields fields, bool heads, EndsTile *ends) {
    for (size_t i = 0; i < fields.count; i++) {
        ByteRange span = field_span(&fields, i);
        if (heads)
            ends->heads[i] = word_at(span.start);
        ends->tails[i] = word_at(span.end - 8);
    }
    for (size_t i = fields.count; i % LANES; i++)
        ends->heads[i] = ends->tails[i] = 0;
}

KERNEL_INLINE Fields cut_ends(Fields fields, bool heads, const EndsTile *ends, TileBounds bounds) {
    for (size_t i = 0; i < fields.count; i++) {
        ByteRange span = field_span(&fields, i);
        span =
            (ByteRange){span.start + (heads ? ends->prefixes[i] : 0), span.end - ends->suffixes[i]};
        narrow_field(&fields, i, span, bounds);
    }
    return narrowed(fields, bounds);
}

/* The top bit of each byte is set if that byte is above 9. */
KERNEL_INLINE Words not_digits(Words digits) {
    return digits | (digits + EVERY_BYTE(0x80 - 10));
}

/* What is left of the word at one end of each lane's field, and how much has gone. */
typedef struct {
    Words rest, taken;
} FieldEnd;

/* These take `text`, which is not empty, in those of the `allowed` lanes that have it, and return
 * those lanes. */
KERNEL_INLINE Words take_prefix(FieldEnd *head, ShortText text, Words allowed) {
    size_t bits = 8 * text.length;
    Words found =
        allowed & words_equal((head->rest ^ word_at(text.bytes)) << (64 - bits), (Words){0});
    *head = (FieldEnd){words_select(found, head->rest >> (bits - 8) >> 8, head->rest),
                       head->taken + (found & text.length)};
    return found;
}

KERNEL_INLINE Words take_suffix(FieldEnd *tail, ShortText text, Words allowed) {
    size_t bits = 8 * text.length;
    Words found =
        allowed & words_equal(tail->rest >> (64 - bits), (Words){0} + word_at(text.bytes));
    *tail = (FieldEnd){words_select(found, tail->rest << (bits - 8) << 8, tail->rest),
                       tail->taken + (found & text.length)};
    return found;
}

KERNEL_INLINE ShortText character(char byte) {
    return (ShortText){{byte}, 1};
}

KERNEL_INLINE Words take_negation(FieldEnd *head, Words bracketed, Words allowed) {
    return take_prefix(head, character('-'), allowed & ~bracketed) |
           take_prefix(head, character('('), allowed & bracketed);
}

/* What was taken off a number, and how its digits start. */
#define HAD_MINUS (UINT64_C(1) << 63)
enum { HAD_SYMBOL = 1, LEADING_ZERO = 2 };

/* A sign or brackets, and the column's symbol on either side: -$5, $-5, $(5), -5 € or +5%. Nothing
 * is taken unless a digit is then at each end. */
KERNEL_INLINE Words read_adornments(EndsTile *ends, size_t i, const NumberShape *shape) {
    const Words all = ~(Words){0};
    FieldEnd head = {words_load(&ends->heads[i]), {0}};
    FieldEnd tail = {words_load(&ends->tails[i]), {0}};
    Words bracketed = take_suffix(&tail, character(')'), all);
    Words minus = take_negation(&head, bracketed, all);
    Words sign = minus | take_prefix(&head, character('+'), ~minus);
    Words symbol = {0};
    if (shape->symbol.length && !shape->percentages) {
        symbol = take_prefix(&head, shape->symbol, all);
        take_prefix(&head, character(' '), symbol);
        minus |= take_negation(&head, bracketed, symbol & ~sign);
    }
    if (shape->symbol.length) {
        Words after = take_suffix(&tail, shape->symbol, ~symbol);
        take_suffix(&tail, character(' '), after);
        symbol |= after;
    }
    Words first = (head.rest ^ '0') << 56;
    Words last = (tail.rest >> 56 ^ '0') << 56;
    Words refused = words_negative(not_digits(first) | not_digits(last)) | (bracketed & ~minus);
    words_store(&ends->prefixes[i], head.taken & ~refused);
    words_store(&ends->suffixes[i], tail.taken & ~refused);
    /* A leading zero rules out separators of thousands, and so does a refusal. */
    return (((minus & HAD_MINUS) | (symbol & HAD_SYMBOL)) & ~refused) |
           ((words_equal(first, (Words){0}) | refused) & LEADING_ZERO);
}

KERNEL_INLINE Fields take_adornments(Fields fields, const NumberShape *shape, TileBounds bounds,
                                     uint64_t *adornments) {
    _Alignas(Lanes) EndsTile ends;
    gather_ends(fields, true, &ends);
    for (size_t i = 0; i < fields.count; i += LANES)
        words_store(&adornments[i], read_adornments(&ends, i, shape));
    return cut_ends(fields, true, &ends, bounds);
}

/* Reads e5, E-05 and the like from the ends of words, and gives their lengths; or 0 for both. */
KERNEL_INLINE Words read_exponents(Words text, Words *lengths) {
    Words letter = words_find(text | EVERY_BYTE(' '), 'e') & EVERY_BYTE(1);
    Words suffix = -letter;
    Words second = (suffix << 8) & ~(suffix << 16);
    Words minus = words_find(text, '-') & second;
    Words places = (suffix << 8) & ~(minus | (words_find(text, '+') & second));
    Words digits = (text ^ EVERY_BYTE('0')) & places;
    Words valid =
        words_negative(places) & words_equal(not_digits(digits) & EVERY_BYTE(0x80), (Words){0});
    Words positive = words_equal(minus, (Words){0});
    *lengths = words_sum_bytes(suffix & EVERY_BYTE(1)) & valid;
    return (positive - (words_decimal(digits) ^ positive)) & valid;
}

/* A letter that lies before its field is followed by a separator, and so starts no exponent. But it
 * would hide the field's own, so no more is searched than e-100 takes. */
KERNEL_INLINE Fields take_exponents(Fields fields, TileBounds bounds, uint64_t *exponents) {
    const uint64_t last_five = UINT64_MAX << 24;
    _Alignas(Lanes) EndsTile ends;
    gather_ends(fields, false, &ends);
    for (size_t i = 0; i < fields.count; i += LANES) {
        Words lengths;
        words_store(&exponents[i],
                    read_exponents(words_load(&ends.tails[i]) & last_five, &lengths));
        words_store(&ends.suffixes[i], lengths);
    }
    return cut_ends(fields, false, &ends, bounds);
}
