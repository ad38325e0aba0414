/* Takes what surrounds a number's digits off the field from `start` to `end`.
 *
 * Whether a field has a sign, quotes or an exponent is often as good as random, so conditions are
 * combined with & and applied by arithmetic. Bytes outside the field may be read, but never count.
 */
#pragma once

#include "kernels/lanes.h"
#include "kernels/scanning.h"

KERNEL_INLINE bool is_decimal_digit(char byte) {
    return (uint8_t)(byte - '0') < 10;
}

/* Spaces, and then quotes. */
KERNEL_INLINE void take_wrapping(const char **start, const char **end) {
    while (**start == ' ' && *start < *end)
        ++*start;
    while ((*end)[-1] == ' ' && *start < *end)
        --*end;
    int quoted = (**start == '"') & ((*end)[-1] == '"') & (*end - *start > 1);
    *start += quoted;
    *end -= quoted;
}

KERNEL_INLINE bool is_symbol_at(const char *at, const NumberShape *shape) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return shape->symbol_length && (word ^ shape->symbol) << (64 - 8 * shape->symbol_length) == 0;
}

typedef struct {
    bool minus, symbol;
} Adornments;

/* A sign, and the column's symbol on either side: -$5, $-5, -5 € or +5%. */
KERNEL_INLINE Adornments take_adornments(const char **start, const char **end,
                                         const NumberShape *shape) {
    int minus = **start == '-';
    int sign = minus | (**start == '+');
    const char *first = *start + sign;
    const char *last = *end;
    bool before = !shape->percentages && is_symbol_at(first, shape);
    bool after = !before && is_symbol_at(last - shape->symbol_length, shape);
    if (before) {
        first += shape->symbol_length;
        first += *first == ' ';
        int late_minus = !sign & (*first == '-');
        first += late_minus;
        minus |= late_minus;
    } else if (after) {
        last -= shape->symbol_length;
        last -= last[-1] == ' ';
    }
    if (first >= last || !is_decimal_digit(*first) || !is_decimal_digit(last[-1]))
        return (Adornments){0};
    *start = first;
    *end = last;
    return (Adornments){minus, before || after};
}

/* e5, e-5, E+05 and the like. */
KERNEL_INLINE int64_t take_exponent(const char *start, const char **end) {
    int64_t has_tens = is_decimal_digit((*end)[-2]);
    const char *digits = *end - 1 - has_tens;
    int64_t negative = digits[-1] == '-';
    const char *letter = digits - 1 - (negative | (digits[-1] == '+'));
    int64_t found = ((*letter | ' ') == 'e') & (letter > start);
    found &= is_decimal_digit(letter[-1]);
    found &= is_decimal_digit((*end)[-1]);
    int64_t size = (*end)[-1] - '0' + has_tens * 10 * (*digits - '0');
    *end -= (*end - letter) & -found;
    return (size - 2 * negative * size) & -found;
}
