/* Takes what surrounds their digits off a tile of fields, by narrowing their bounds.
 *
 * Whether a field has a sign or quotes is often as good as random, so conditions are combined with
 * & and applied by arithmetic. Bytes outside a field may be read, but never count. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/scanning.h"

/* The bounds of narrowed fields, two for each. */
typedef uint32_t TileBounds[2 * TILE_FIELDS];

typedef struct {
    const char *start, *end;
} Span;

KERNEL_INLINE Span field_span(const Fields *fields, size_t i) {
    const uint32_t *bounds = fields->bounds + i * fields->stride;
    return (Span){fields->bytes + bounds[0] + 1, fields->bytes + bounds[1]};
}

KERNEL_INLINE void narrow_field(const Fields *fields, size_t i, Span span, TileBounds bounds) {
    bounds[2 * i] = (uint32_t)(span.start - 1 - fields->bytes);
    bounds[2 * i + 1] = (uint32_t)(span.end - fields->bytes);
}

KERNEL_INLINE Fields narrowed(Fields fields, const TileBounds bounds) {
    return (Fields){fields.bytes, bounds, 2, fields.count};
}

/* `text` is not empty. */
KERNEL_INLINE bool is_text_at(const char *at, const ShortText *text) {
    return (word_at(at) ^ word_at(text->bytes)) << (64 - 8 * text->length) == 0;
}

KERNEL_INLINE bool is_decimal_digit(char byte) {
    return (uint8_t)(byte - '0') < 10;
}

/* Aligned columns have any number of spaces, so those are counted a word at a time. */
static Fields take_spaces(Fields fields, TileBounds bounds) {
    const uint64_t spaces = EVERY_BYTE(' ');
    for (size_t i = 0; i < fields.count; i++) {
        Span span = field_span(&fields, i);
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

static Fields take_quotes(Fields fields, TileBounds bounds) {
    for (size_t i = 0; i < fields.count; i++) {
        Span span = field_span(&fields, i);
        if (*span.start == '"' && span.end[-1] == '"' && span.end - span.start > 1)
            span = (Span){span.start + 1, span.end - 1};
        narrow_field(&fields, i, span, bounds);
    }
    return narrowed(fields, bounds);
}

/* What was taken off a number, and how its digits start. */
#define HAD_MINUS (UINT64_C(1) << 63)
enum { HAD_SYMBOL = 1, LEADING_ZERO = 2 };

/* A sign or brackets, and the column's symbol on either side: -$5, $-5, $(5), -5 € or +5%. */
KERNEL_INLINE uint64_t take_sign_and_symbol(Span *span, const NumberShape *shape) {
    const ShortText *symbol = &shape->symbol;
    int bracket = span->end[-1] == ')';
    char negation = bracket ? '(' : '-';
    int minus = *span->start == negation;
    int sign = minus | (*span->start == '+');
    const char *first = span->start + sign;
    const char *last = span->end - bracket;
    bool before = symbol->length && !shape->percentages && is_text_at(first, symbol);
    bool after = symbol->length && !before && is_text_at(last - symbol->length, symbol);
    if (before) {
        first += symbol->length;
        first += *first == ' ';
        int late_minus = !sign & (*first == negation);
        first += late_minus;
        minus |= late_minus;
    } else if (after) {
        last -= symbol->length;
        last -= last[-1] == ' ';
    }
    if (first >= last || bracket > minus || !is_decimal_digit(*first) ||
        !is_decimal_digit(last[-1]))
        return LEADING_ZERO; /* which rules out separators of thousands */
    *span = (Span){first, last};
    return (minus ? HAD_MINUS : 0) | (before || after ? HAD_SYMBOL : 0U) |
           (*first == '0' ? LEADING_ZERO : 0U);
}

static Fields take_adornments(Fields fields, NumberShape shape, TileBounds bounds,
                              uint64_t *adornments) {
    for (size_t i = 0; i < fields.count; i++) {
        Span span = field_span(&fields, i);
        adornments[i] = take_sign_and_symbol(&span, &shape);
        narrow_field(&fields, i, span, bounds);
    }
    for (size_t i = fields.count; i % LANES; i++)
        adornments[i] = 0;
    return narrowed(fields, bounds);
}

/* The top bit of each byte is set if that byte is above 9. */
KERNEL_INLINE Words not_digits(Words digits) {
    return digits | (digits + EVERY_BYTE(0x80 - 10));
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
static Fields take_exponents(Fields fields, TileBounds bounds, uint64_t *exponents) {
    const uint64_t last_five = UINT64_MAX << 24;
    _Alignas(Lanes) uint64_t lengths[TILE_FIELDS];
    for (size_t i = 0; i < fields.count; i++)
        exponents[i] = word_at(field_span(&fields, i).end - 8);
    for (size_t i = fields.count; i % LANES; i++)
        exponents[i] = 0;
    for (size_t i = 0; i < fields.count; i += LANES) {
        Words taken;
        words_store(&exponents[i], read_exponents(words_load(&exponents[i]) & last_five, &taken));
        words_store(&lengths[i], taken);
    }
    for (size_t i = 0; i < fields.count; i++) {
        Span span = field_span(&fields, i);
        span.end -= lengths[i];
        narrow_field(&fields, i, span, bounds);
    }
    return narrowed(fields, bounds);
}
