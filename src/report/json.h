/* The parts of a result's JSON. */
#pragma once

#include "base/json_writer.h"
#include "evaluate/result.h"

/* Nothing if `text` is NULL. */
void put_text(JsonWriter *json, const char *key, const char *text);

/* A date as text, or else a number. */
void put_key(JsonWriter *json, const char *key, double value, bool dated);

/* These write members of the object that is open. */
void put_coefficient(JsonWriter *json, const taut_coefficient *coefficient);
void put_train(JsonWriter *json, const taut_result *result, const taut_metrics *train);
void put_coverage(JsonWriter *json, const taut_result *result, const taut_metrics *test);
void put_tests(JsonWriter *json, const taut_result *result);
void put_each(JsonWriter *json, const taut_result *result); /* nothing without --each */
void put_test(JsonWriter *json, const taut_result *result, const taut_metrics *test);
void put_backtest(JsonWriter *json, const taut_result *result, const Backtest *backtest);
void put_forecasts(JsonWriter *json, const Forecast *forecast);
void put_inspection(JsonWriter *json, const taut_result *result);
