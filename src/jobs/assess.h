/* What evaluate and compare have in common: a whole study, with its checks. */
#pragma once

#include "forecast/backtest.h"

typedef struct {
    Study study;
    Backtester backtester;
    Pass (*sketches)[ROLE_COUNT]; /* for each model, if there are to be charts */
} Assessment;

/* Fits, scores and checks the planned study. `whole` gets the notes that concern every
 * model; `models` has a result for each, and may be `whole` itself. */
taut_status assess(Assessment *assessment, taut_result *whole, taut_result *models);

/* Adds the charts' passes to the study's scoring, if the options ask for charts. */
taut_status assess_plan_charts(Assessment *assessment);

/* Gives the result what its charts draw, if that was planned. */
taut_status assess_draw(const Assessment *assessment, size_t model, taut_result *result);
