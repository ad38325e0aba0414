/* Numbers rounded for people. An undefined number gives empty text, and only zero prints as zero.
 */
#pragma once

#include "base/text.h"

typedef struct {
    char text[48];
} Figure;

/* The power of ten of the last of `digits` significant digits: -1 for 42.37 and 3 digits. */
int place_of(double value, int digits);

/* Rounded to that power of ten, though a whole number keeps all its digits: "1,584", "42.4". Very
 * large and very small numbers get an exponent. One that would round to zero shows its first digit.
 */
Figure figure_at(double value, int place);

Figure figure(double value, int digits);

/* The same without trailing zeros, for numbers that may well be round. */
Figure figure_trimmed(double value, int digits);

/* Two digits, even of a whole number: "1,600". */
Figure figure_roughly(double value);

/* One place for a column of errors, which gives each three digits. Those that are negligible beside
 * the greatest would give it too many, so spread_figure rounds them on their own. */
typedef struct {
    double least, greatest;
} FigureRange;

void spread_include(FigureRange *spread, double value);
int spread_place(FigureRange spread);
Figure spread_figure(FigureRange spread, double value);

/* These three add digits rather than round to a perfect 100%, 1.00 or 0. */
Figure figure_percent(double share);
Figure figure_ratio(double ratio);
Figure figure_p_value(double p);

/* A time key: an ISO date if `dated`, otherwise the number in full, as it would be typed. */
Figure figure_key(double key, bool dated);
