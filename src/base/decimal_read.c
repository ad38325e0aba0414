/* Decimal text to a double-double.
 *
 * The digits are scaled by their power of ten in double-double arithmetic, which is good to about
 * 100 bits. That decides the rounding of the high word unless the value lies almost halfway between
 * two doubles; then, and at the ends of the range, strtod decides. */
#include "base/decimal.h"

#include "base/ascii.h"

#include <float.h>
#include <stdlib.h>

enum {
    WORD_DIGITS = 19,      /* fit in 64 bits */
    DECIDING_DIGITS = 768, /* no midpoint of two doubles has more */
    EXACT_FIVES = 22,      /* 5^22 is the last power that a double holds */
    WIDEST_EXPONENT = 350, /* beyond it, 38 digits give 0, a subnormal or infinity */
};

/* The value is digits x 10^exponent. */
typedef struct {
    char digits[DECIDING_DIGITS + 16]; /* without leading zeros; then room for an exponent */
    int count;
    int64_t exponent;
} Decimal;

static bool take_sign(const char **next, const char *end) {
    bool negative = *next < end && **next == '-';
    *next += negative || (*next < end && **next == '+');
    return negative;
}

/* Adds the run of digits at `next`, and returns its end. */
static const char *add_digits(Decimal *decimal, const char *next, const char *end) {
    while (decimal->count == 0 && next < end && *next == '0')
        next++;
    int count = decimal->count;
    for (; next < end && is_digit(*next) && count <= DECIDING_DIGITS; next++)
        decimal->digits[count++] = *next;
    decimal->count = count;
    /* The last place only records whether anything is left. */
    for (; next < end && is_digit(*next); next++, decimal->exponent++)
        if (*next != '0')
            decimal->digits[DECIDING_DIGITS] = '1';
    return next;
}

static bool read_exponent(const char *next, const char *end, int64_t *exponent) {
    bool negative = take_sign(&next, end);
    const char *first = next;
    int64_t size = 0;
    for (; next < end && is_digit(*next); next++)
        if (size < INT64_MAX / 100)
            size = size * 10 + (*next - '0');
    *exponent += negative ? -size : size;
    return next > first && next == end;
}

static bool read_digits(const char *next, const char *end, Decimal *decimal) {
    decimal->count = 0;
    decimal->exponent = 0;
    const char *first = next;
    next = add_digits(decimal, next, end);
    bool point = next < end && *next == '.';
    if (point) {
        const char *fraction = next + 1;
        next = add_digits(decimal, fraction, end);
        decimal->exponent -= next - fraction;
    }
    if (next - first == point)
        return false;
    return next == end ||
           ((*next | ' ') == 'e' && read_exponent(next + 1, end, &decimal->exponent));
}

static bool spells_infinity(const char *next, const char *end) {
    static const char word[] = "infinity";
    size_t length = (size_t)(end - next);
    if (length != strlen("inf") && length != strlen(word))
        return false;
    for (size_t i = 0; i < length; i++)
        if ((next[i] | ' ') != word[i])
            return false;
    return true;
}

static Dd power_of_five(int exponent) {
    Dd power = dd(1);
    for (; exponent >= EXACT_FIVES; exponent -= EXACT_FIVES)
        power = dd_multiply(power, dd(2384185791015625));
    double rest = 1;
    while (exponent-- > 0)
        rest *= 5;
    return dd_multiply(power, dd(rest));
}

/* The first `count` digits as an integer. */
static Dd leading_digits(const Decimal *decimal, int count) {
    Dd value = dd(0);
    for (int at = 0; at < count;) {
        uint64_t word = 0;
        uint64_t scale = 1;
        for (int end = at + WORD_DIGITS; at < end && at < count; at++) {
            word = word * 10 + (uint64_t)(decimal->digits[at] - '0');
            scale *= 10;
        }
        value = dd_add_product(dd_from_uint64(word), value, dd((double)scale));
    }
    return value;
}

/* With no decimal point in it, the text reads the same in every locale. */
static double round_with_strtod(Decimal *decimal) {
    const int64_t limit = 99999;
    int64_t size = llabs(decimal->exponent) < limit ? llabs(decimal->exponent) : limit;
    char *next = decimal->digits + decimal->count;
    *next++ = 'e';
    *next++ = decimal->exponent < 0 ? '-' : '+';
    for (int64_t place = (limit + 1) / 10; place > 0; place /= 10)
        *next++ = (char)('0' + size / place % 10);
    *next = '\0';
    return strtod(decimal->digits, NULL);
}

/* One division of exact operands is correctly rounded, and its remainder is exact. */
static Dd value_of_short(const Decimal *decimal) {
    int64_t digits = 0;
    for (int i = 0; i < decimal->count; i++)
        digits = digits * 10 + (decimal->digits[i] - '0');
    double scale = 1;
    for (int64_t i = decimal->exponent; i < 0; i++)
        scale *= 10;
    double high = (double)digits / scale;
    return (Dd){high, fma(-high, scale, (double)digits) / scale};
}

static Dd value_of(Decimal *decimal) {
    if (decimal->count == 0)
        return dd(0);
    if (decimal->count <= DBL_DIG && decimal->exponent <= 0 && decimal->exponent >= -EXACT_FIVES)
        return value_of_short(decimal);
    int used = decimal->count < 2 * WORD_DIGITS ? decimal->count : 2 * WORD_DIGITS;
    if (llabs(decimal->exponent + decimal->count - used) > WIDEST_EXPONENT)
        return dd(round_with_strtod(decimal));

    /* The power of two comes last, so that nothing before it can overflow. */
    int exponent = (int)decimal->exponent + decimal->count - used;
    Dd digits = leading_digits(decimal, used);
    Dd fives = power_of_five(abs(exponent));
    Dd scaled = exponent < 0 ? dd_divide(digits, fives) : dd_multiply(digits, fives);
    double high = ldexp(scaled.high, exponent);
    bool near_tie = scaled.high + scaled.low * (1 + 0x1p-40) != scaled.high;
    if (!near_tie && high > DBL_MIN && high <= DBL_MAX)
        return (Dd){high, ldexp(scaled.low, exponent)};

    high = round_with_strtod(decimal);
    if (isinf(high))
        return dd(high);
    return (Dd){high, ldexp(dd_subtract(scaled, dd(ldexp(high, -exponent))).high, exponent)};
}

bool decimal_read(Text text, Dd *value) {
    if (text.length == 0)
        return false;
    const char *next = text.bytes;
    const char *end = next + text.length;
    bool negative = take_sign(&next, end);
    Decimal decimal;
    if (read_digits(next, end, &decimal))
        *value = value_of(&decimal);
    else if (spells_infinity(next, end))
        *value = dd(INFINITY);
    else
        return false;
    if (negative)
        *value = (Dd){-value->high, 0 - value->low};
    return true;
}
