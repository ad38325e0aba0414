/* Takes what surrounds a number's digits off the field from `start` to `end`.
 *
 * Whether a field has a sign, quotes or an exponent is often as good as random, so conditions are
 * combined with & and applied by arithmetic. Bytes outside the field may be read, but never count.
 */
#pragma once

#include "kernels/lanes.h"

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

/* The length of `symbol` if it stands at `at`, or 0. */
KERNEL_INLINE size_t symbol_at(const char *at, const char *symbol) {
    return memcmp(at, symbol, strlen(symbol)) == 0 ? strlen(symbol) : 0;
}

KERNEL_INLINE size_t symbol_before(const char *end, const char *symbol) {
    return symbol_at(end - strlen(symbol), symbol);
}

/* A sign, and one of the commonest symbols on either side. Returns whether it took a minus. */
KERNEL_INLINE bool take_adornments(const char **start, const char **end) {
    int minus = **start == '-';
    int sign = minus | (**start == '+');
    const char *first = *start + sign;
    size_t prefix = symbol_at(first, "$") + symbol_at(first, "£") + symbol_at(first, "€");
    int late_minus = !sign & (first[prefix] == '-');
    first += prefix + (size_t)late_minus;

    const char *last = *end;
    if (!prefix && !is_decimal_digit(last[-1]))
        last -= symbol_before(last, " €") ? strlen(" €")
                                          : symbol_before(last, "€") + symbol_before(last, "%");
    if (first >= last || !is_decimal_digit(*first) || !is_decimal_digit(last[-1]))
        return false;
    *start = first;
    *end = last;
    return minus | late_minus;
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
