/* What forecasting adds to a result: plain data in the user's units, for src/report/ to render. */
#pragma once

#include "base/error.h"

typedef enum { NAIVE_LAST, NAIVE_SEASONAL, NAIVE_RECENT, NAIVE_MEAN, NAIVE_COUNT } Naive;

/* As JSON names them. */
static const char *const NAIVE_NAMES[NAIVE_COUNT] = {"last", "seasonal", "recent", "mean"};

typedef struct {
    int64_t step; /* ahead, from 1 */
    taut_metrics test;
} StepScore;

/* Of a split by time whose rows form series. Spans are as an option would spell them. */
typedef struct Backtest {
    const char *series; /* the option; NULL for a single series */
    size_t series_count;
    const char *step;
    const char *horizon; /* NULL if it is the whole test window */
    const char *season;  /* NULL if there is none, and the seasonal forecast is the last value */

    taut_metrics naive[NAIVE_COUNT]; /* on the model's scored rows, from the same origins */
    Naive best;                      /* by the model's own measure */
    const char *best_words;          /* "the same day last week" */
    StepScore *steps;                /* ascending; none unless there are lags or a horizon */
    size_t step_count;
} Backtest;

/* A series' past and future, for charts. Times are seconds if they are dates. */
typedef struct {
    const char *const *labels; /* for each series column */
    size_t first, count;       /* its rows among the forecasts */
    double error;              /* its RMSE in the backtest, or NaN */
    /* Its latest history, if the options asked for charts and it is among the worst by `error`. */
    const double *times, *values;
    size_t history_count;
} SeriesForecast;

enum { MOST_CHARTED = 6 };

typedef struct Forecast {
    const char *const *series_columns;
    size_t series_column_count;
    const char *time_column;
    bool dated;

    taut_forecast_row *rows; /* by series, and then by time */
    const double *times;     /* of each */
    size_t row_count;
    SeriesForecast *series; /* in order of label; those that have forecasts */
    size_t series_count;
    const SeriesForecast *charted[MOST_CHARTED]; /* those with a history, worst first; then NULL */

    /* NULL if there was too little history, and then there are no intervals. */
    const taut_result *evaluation;
} Forecast;
