#include "report/figures.h"

#include "base/decimal.h"
#include "table/date.h"

#include <float.h>
#include <stdlib.h>

/* Outside this range of powers of ten, an exponent is easier to read than a row of zeros. */
enum { LEAST_PLAIN_POWER = -4, GREATEST_PLAIN_POWER = 11 };
enum { FINEST_PLAIN_PLACE = -6, MOST_PLAIN_DECIMALS = 12 };

static int power_of(double value) {
    return isfinite(value) && value != 0 ? (int)floor(log10(fabs(value))) : 0;
}

int place_of(double value, int digits) {
    /* Rounding may carry into a new digit, as 9.996 does to 10.0. */
    return power_of(value * (1 + 0.5 * pow(10, -digits))) - digits + 1;
}

static Figure with_exponent(double value, int digits) {
    Figure out;
    print_to(out.text, sizeof out.text, "%.*e", (digits < DBL_DIG ? digits : DBL_DIG) - 1, value);
    char *exponent = strchr(out.text, 'e') + 1;
    print_to(exponent, strlen(exponent) + 1, "%ld", strtol(exponent, NULL, 10));
    return out;
}

static Figure with_separators(double value, int decimals) {
    Figure plain;
    print_to(plain.text, sizeof plain.text, "%.*f", decimals, fabs(value));
    char *fraction = NULL;
    int64_t whole = strtoll(plain.text, &fraction, 10);
    Figure out;
    print_to(out.text, sizeof out.text, "%s%s%s", value < 0 ? "-" : "", grouped(whole).text,
             fraction);
    return out;
}

/* A little more than half, as powers of ten are not exact. */
static bool rounds_to_zero(double value, int place) {
    return fabs(value) <= 0.500001 * pow(10, place);
}

Figure figure_at(double value, int place) {
    if (isnan(value))
        return (Figure){""};
    if (isinf(value))
        return value > 0 ? (Figure){"inf"} : (Figure){"-inf"};
    if (value == 0) {
        bool plain = place >= FINEST_PLAIN_PLACE && place < 0;
        return with_separators(0, plain ? -place : 0);
    }
    if (rounds_to_zero(value, place))
        place = place_of(value, 1);
    int power = power_of(value);
    int digits = power - place + 1;
    if (power > GREATEST_PLAIN_POWER || (power < LEAST_PLAIN_POWER && place < FINEST_PLAIN_PLACE))
        return with_exponent(value, digits > 1 ? digits : 1);
    int decimals = place < 0 ? -place : 0;
    return with_separators(value, decimals < MOST_PLAIN_DECIMALS ? decimals : MOST_PLAIN_DECIMALS);
}

Figure figure(double value, int digits) {
    return value == 0 ? (Figure){"0"} : figure_at(value, place_of(value, digits));
}

Figure figure_trimmed(double value, int digits) {
    Figure out = figure(value, digits);
    if (!strchr(out.text, '.'))
        return out;
    char *exponent = out.text + strcspn(out.text, "e");
    char *end = exponent;
    while (end[-1] == '0')
        end--;
    memmove(end - (end[-1] == '.'), exponent, strlen(exponent) + 1);
    return out;
}

Figure figure_roughly(double value) {
    double unit = pow(10, place_of(value, 2));
    return figure(unit > 1 ? unit * round(value / unit) : value, 2);
}

void spread_include(FigureRange *spread, double value) {
    double size = fabs(value);
    if (!isfinite(size) || size == 0)
        return;
    const double negligible = 1e-4;
    spread->greatest = fmax(spread->greatest, size);
    if (spread->least < negligible * spread->greatest)
        spread->least = spread->greatest;
    if (size >= negligible * spread->greatest)
        spread->least = fmin(spread->least, size);
}

int spread_place(FigureRange spread) {
    return spread.least > 0 ? place_of(spread.least, 3) : 0;
}

Figure spread_figure(FigureRange spread, double value) {
    return fabs(value) < spread.least && value != 0 ? figure(value, 3)
                                                    : figure_at(value, spread_place(spread));
}

/* The place, from `coarsest` down to `finest`, at which `gap` does not round to nothing. */
static int place_showing(double gap, int coarsest, int finest) {
    int place = coarsest;
    while (place > finest && gap != 0 && rounds_to_zero(gap, place))
        place--;
    return rounds_to_zero(gap, place) ? coarsest : place;
}

Figure figure_percent(double share) {
    double percent = 100 * share;
    Figure out =
        figure_at(percent, place_showing(fabs(percent) < 50 ? percent : 100 - percent, 0, -4));
    if (fabs(percent) >= 1e6)
        out = figure(percent, 2);
    if (out.text[0])
        memcpy(out.text + strlen(out.text), "%", sizeof "%");
    return out;
}

Figure figure_ratio(double ratio) {
    if (fabs(ratio) >= 10)
        return figure(ratio, 3);
    return figure_at(ratio, place_showing(fabs(ratio) < 1 ? 1 - fabs(ratio) : 0, -2, -6));
}

Figure figure_p_value(double p) {
    if (p < 1e-16)
        return (Figure){"<1e-16"};
    return p < 1e-4 ? with_exponent(p, 1) : figure(p, p < 1e-3 ? 1 : 2);
}

Figure figure_key(double key, bool dated) {
    Figure out = {""};
    _Static_assert(sizeof out.text >= DECIMAL_CAPACITY && sizeof out.text >= DATE_CAPACITY, "room");
    if (!isfinite(key))
        return out;
    if (dated)
        out.text[date_write_iso(key, out.text).length] = '\0';
    else
        decimal_write(key, out.text);
    return out;
}
