/* Backtests and forecasts as JSON. */
#include "report/json.h"

void put_backtest(JsonWriter *json, const taut_result *result, const Backtest *backtest) {
    put_text(json, "series", backtest->series);
    write_count(json, "series_count", (int64_t)backtest->series_count);
    put_text(json, "step", backtest->step);
    put_text(json, "horizon", backtest->horizon);
    put_text(json, "season", backtest->season);
    JSON_OBJECT (json, "naive")
        for (Naive naive = 0; naive < NAIVE_COUNT; naive++)
            JSON_OBJECT (json, NAIVE_NAMES[naive])
                put_test(json, result, &backtest->naive[naive]);
    put_text(json, "best_naive", NAIVE_NAMES[backtest->best]);
    if (backtest->step_count > 0)
        JSON_OBJECTS (json, "steps", i, backtest->step_count) {
            write_count(json, "step", backtest->steps[i].step);
            JSON_OBJECT (json, "test")
                put_test(json, result, &backtest->steps[i].test);
        }
}

static void put_texts(JsonWriter *json, const char *key, const char *const *texts, size_t count) {
    write_open(json, key, '[', ON_ONE_LINE);
    for (size_t i = 0; i < count; i++)
        put_text(json, NULL, texts[i]);
    write_close(json, ']');
}

void put_forecasts(JsonWriter *json, const Forecast *forecast) {
    put_texts(json, "series_columns", forecast->series_columns, forecast->series_column_count);
    put_text(json, "time_column", forecast->time_column);
    JSON_OBJECTS (json, "forecasts", i, forecast->row_count) {
        const taut_forecast_row *row = &forecast->rows[i];
        put_texts(json, "series", row->series, forecast->series_column_count);
        if (forecast->dated)
            put_text(json, "time", row->time);
        else
            write_number(json, "time", forecast->times[i]);
        write_number(json, "prediction", row->prediction);
        write_number(json, "low", row->low);
        write_number(json, "high", row->high);
    }
}
