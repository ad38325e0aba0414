/* The naive forecasts, scored on the rows that every model of a backtest scored; and those models'
 * errors by distance ahead. */
#pragma once

#include "forecast/backtest.h"

typedef struct {
    const Backtester *backtester;
    const History *history;
    const double *targets; /* for each position, in the units that are reported */
    double scale;

    Errors naive[NAIVE_COUNT];
    Errors *steps; /* for each model, `step_count` of them */
    size_t step_count;
    size_t series_count; /* that have a target which passes --where */
    double farthest;     /* of the steps into a window that were scored */
} Contest;

taut_status contest_hold(const Backtester *backtester, Contest *contest);
