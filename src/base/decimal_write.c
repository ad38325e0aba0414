/* The shortest decimal that reads back as a double.
 *
 * Every real number within half a spacing of a double rounds to it. Scale that interval by the
 * power of ten that makes the spacing at least 1 and under 10. It then holds at most one multiple
 * of ten, which is the answer if it is there; otherwise the nearest integer is (R. Giulietti, "The
 * Schubfach way to render doubles"). From 7e-12 to 9e15 the scaling is exact in 128 bits, with no
 * table of approximations. The C library does the rest. */
#include "base/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 Uint128;

/* digits * 10^exponent, with at most MOST_DIGITS digits. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

enum { MOST_DIGITS = 17, FRACTION_BITS = 52, EXPONENT_BIAS = 1075, LEAST_EXACT_EXPONENT = -89 };

static uint64_t power_of_five(int exponent) {
    static const uint64_t low[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t high[] = {1, 390625, 152587890625, 59604644775390625};
    return low[exponent % 8] * high[exponent / 8];
}

static bool shortest_by_scaling(double magnitude, Decimal *decimal) {
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    int exponent = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
    if (exponent > 0 || exponent < LEAST_EXACT_EXPONENT)
        return false;
    uint64_t fraction = bits & ((UINT64_C(1) << FRACTION_BITS) - 1);
    uint64_t significand = fraction | UINT64_C(1) << FRACTION_BITS;

    /* 1233 / 4096 is log10(2). The interval is counted in quarter spacings, because it reaches only
     * half as far below a power of two. Its ends round to the even significand. */
    int places = (-exponent * 1233 + 4095) / 4096;
    int shift = 2 - exponent - places;
    Uint128 quarter = power_of_five(places);
    Uint128 centre = (Uint128)(4 * significand) * quarter;
    uint64_t odd = significand & 1;
    uint64_t least = (uint64_t)((centre - (fraction ? 2 : 1) * quarter + odd - 1) >> shift) + 1;
    uint64_t greatest = (uint64_t)((centre + 2 * quarter - odd) >> shift);

    uint64_t halves = (uint64_t)(centre >> (shift - 1));
    uint64_t nearest = (halves + 1) / 2;
    if (centre << (129 - shift) == 0)
        nearest &= ~(halves & 1);
    nearest += nearest < least;
    uint64_t round = greatest / 10 * 10;
    *decimal = (Decimal){round >= least ? round : nearest, -places};
    return least <= greatest;
}

/* Without a decimal point, strtod reads alike in every locale. */
static bool reads_back_as(Decimal decimal, double magnitude) {
    char text[DECIMAL_CAPACITY];
    print_to(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return strtod(text, NULL) == magnitude;
}

static Decimal shortest_by_trial(double magnitude) {
    /* Rounding a normal number to DBL_DIG digits finds any shorter answer too. */
    for (int count = magnitude < DBL_MIN ? 1 : DBL_DIG;; count++) {
        char text[DECIMAL_CAPACITY];
        print_to(text, sizeof text, "%#.*e", count - 1, magnitude);
        text[1] = text[0];
        char *end = NULL;
        Decimal nearest = {.digits = strtoull(text + 1, &end, 10)};
        nearest.exponent = (int)strtol(end + 1, NULL, 10) - (count - 1);
        if (count == MOST_DIGITS || reads_back_as(nearest, magnitude))
            return nearest;
        /* A power of two's interval is lopsided, and may hold only the farther neighbour. */
        Decimal above = {nearest.digits + 1, nearest.exponent};
        if (reads_back_as(above, magnitude))
            return above;
    }
}

/* One digit to a byte, the first in the lowest: each step halves every field at once. */
static uint64_t spread_eight_digits(uint64_t number) {
    uint64_t fours = number / 10000 | (number % 10000) << 32;
    uint64_t hundreds = (fours * 10486) >> 20 & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103) >> 10 & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

/* The number 0.DIGITS * 10^point. Zeros follow the digits, so that copies can have fixed sizes. */
typedef struct {
    char digits[DECIMAL_CAPACITY];
    int count, point;
} Spelling;

static void spell(Decimal decimal, Spelling *spelling) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are stored as words");
    const uint64_t ten_to_8 = 100000000;
    const uint64_t ten_to_16 = ten_to_8 * ten_to_8;
    const uint64_t zeros = 0x3030303030303030;
    do {
        bool short_by_one = decimal.digits < ten_to_16;
        decimal.digits *= short_by_one ? 10 : 1;
        decimal.exponent -= short_by_one;
    } while (decimal.digits < ten_to_16);

    uint64_t middle = spread_eight_digits(decimal.digits / ten_to_8 % ten_to_8);
    uint64_t last = spread_eight_digits(decimal.digits % ten_to_8);
    spelling->point = decimal.exponent + MOST_DIGITS;
    spelling->count = 1;
    if (last)
        spelling->count = 17 - __builtin_clzll(last) / 8;
    else if (middle)
        spelling->count = 9 - __builtin_clzll(middle) / 8;

    uint64_t words[] = {middle | zeros, last | zeros};
    memset(spelling->digits, '0', sizeof spelling->digits);
    spelling->digits[0] = (char)('0' + decimal.digits / ten_to_16);
    memcpy(spelling->digits + 1, words, sizeof words);
}

/* Writes the digits with a point after `whole` of them, if any are left, and returns the end. */
static char *write_with_point(const Spelling *spelling, int whole, char *out) {
    memcpy(out, spelling->digits, 24);
    out[whole] = '.';
    memcpy(out + whole + 1, spelling->digits + whole, 16);
    return out + (spelling->count > whole ? spelling->count + 1 : whole);
}

static char *write_exponent(int exponent, char *out) {
    *out++ = 'e';
    if (exponent < 0)
        *out++ = '-';
    int size = abs(exponent);
    if (size >= 100)
        *out++ = (char)('0' + size / 100);
    if (size >= 10)
        *out++ = (char)('0' + size / 10 % 10);
    *out++ = (char)('0' + size % 10);
    return out;
}

static char *write_magnitude(double magnitude, char *out) {
    Decimal decimal;
    if (!shortest_by_scaling(magnitude, &decimal)) {
        if (magnitude == 0)
            return stpcpy(out, "0");
        if (!isfinite(magnitude))
            return stpcpy(out, isinf(magnitude) ? "inf" : "nan");
        decimal = shortest_by_trial(magnitude);
    }
    Spelling spelling;
    spell(decimal, &spelling);
    if (spelling.point < -4 || spelling.point > 21)
        return write_exponent(spelling.point - 1, write_with_point(&spelling, 1, out));
    if (spelling.point > 0)
        return write_with_point(&spelling, spelling.point, out);
    memcpy(out, "0.00000", 8);
    out += 2 - spelling.point;
    memcpy(out, spelling.digits, MOST_DIGITS);
    return out + spelling.count;
}

size_t decimal_write(double value, char *out) {
    *out = '-';
    char *end = write_magnitude(fabs(value), out + (signbit(value) && !isnan(value)));
    *end = '\0';
    return (size_t)(end - out);
}
