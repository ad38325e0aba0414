/* Forecast intervals, from a backtest's errors in the formula's left side.
 *
 * An error is taken to be its series' spread, times a growth with distance that all series share,
 * times a draw from a distribution that series of like size share. That distribution is seen by
 * dividing each window's errors by the spread of the series' other windows, so it includes the
 * doubt about the spread. */
#pragma once

#include "forecast/backtest.h"

/* How far an interval reaches from the prediction. */
typedef struct {
    double below, above;
} Band;

typedef struct {
    Band *series;   /* before the growth; NaN if it was scored in fewer than two windows */
    double *errors; /* for each series: its RMSE as reported, or NaN */
    double *growth; /* for each step that the backtest reached */
    size_t steps;
} Bands;

taut_status bands_learn(const Backtester *backtester, size_t steps, Bands *bands);

/* So many steps beyond the first. It may be NaN. */
Band bands_at(const Bands *bands, size_t series, size_t step);
