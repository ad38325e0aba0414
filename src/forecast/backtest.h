/* What a study gains if it is split by time and its rows form series: test rows whose lags know
 * only what a forecast would, naive forecasts to beat, and errors by distance ahead. */
#pragma once

#include "evaluate/study.h"
#include "forecast/recursion.h"

/* A model's errors among the series' ends. They are NaN where it scored no row. */
typedef struct {
    double *reported;  /* in the study's scaled units */
    double *left_side; /* of the formula; only for a forecast */
} Outcomes;

/* Set the first two fields and leave the rest zeroed. It must not be moved. */
typedef struct {
    Study *study;
    const Lags *of_forecast; /* if it is for a forecast's intervals: that one's, which it shares */

    Lags lags;
    bool loaded; /* the history, which a study that is not split by time may need for its lags */
    const char *likely_series;
    Reach horizon, season; /* each may be nothing */
    Window *windows;       /* none, if there is no backtest */
    size_t window_count;

    Outcomes *outcomes; /* for each model */
    double *weights;    /* among the ends; NULL if there are none */
} Backtester;

/* The study's first step. It has the columns stored, `dates` too, and supplies any lags. */
taut_status backtest_prepare(Backtester *backtester, const char *dates);

/* Once the study is fitted: gives its test rows their lags, and adds to its scoring. */
taut_status backtest_plan(Backtester *backtester);

/* Once the results have their scores. There is one for each model. */
taut_status backtest_report(const Backtester *backtester, taut_result *results);

/* In outcomes.c: has the study's scoring fill `outcomes` and `weights`. */
taut_status outcomes_plan(Backtester *backtester);

/* The window that has a tick, sought from `window` on. */
static inline const Window *window_at(const Backtester *backtester, const Window *window,
                                      double tick) {
    while (window + 1 < backtester->windows + backtester->window_count &&
           tick >= window->to - TICK_ROUNDING)
        window++;
    return window;
}

/* How far a tick is ahead of an origin, from 0. */
static inline size_t steps_beyond(double origin, double tick) {
    return (size_t)fmax(tick - origin + TICK_ROUNDING, 0);
}

/* Reads a span that an option gives. */
taut_status reach_of_option(const History *history, const char *option, const char *text,
                            Reach *reach);
