/* A series' latest history, and then its forecasts within their band. */
#include "report/document.h"
#include "report/gallery.h"
#include "report/wording.h"

static void name_chart(const taut_result *result, const SeriesForecast *series, Chart *chart) {
    Arena *arena = chart->out->arena;
    const Forecast *forecast = result->forecast;
    chart->x = (Scale){.kind = forecast->dated ? SCALE_DATES : SCALE_NUMBERS,
                       .title = forecast->time_column};
    chart->y.title = result->target;
    chart->title = phrase(arena, "Forecast of %s", result->target);
    if (forecast->series_column_count > 0)
        chart->title =
            phrase(arena, "%s: %s", labels_words(arena, forecast, forecast->series_columns),
                   labels_words(arena, forecast, series->labels));
    if (isnan(series->error))
        chart->caption = "It has too little history for a backtest.";
    else if (forecast->series_count == 1)
        chart->caption = "The band comes from the errors of the backtest.";
    else
        chart->caption =
            phrase(arena, "Its RMSE in the backtest, %s, ranks %zu of %s, worst first.",
                   figure(series->error, 3).text, chart->rank + 1,
                   grouped((int64_t)forecast->series_count).text);
}

/* Enough history to judge the forecasts by, and little enough that they stay visible. */
static size_t history_shown(const SeriesForecast *series, const Chart *chart) {
    enum { HISTORY_PER_FORECAST = 5, PIXELS_PER_ROW = 7 };
    size_t roomy = (size_t)chart->width / PIXELS_PER_ROW;
    return size_min(series->history_count, size_max(roomy, HISTORY_PER_FORECAST * series->count));
}

static void draw_forecast(const taut_result *result, Chart *chart) {
    Arena *arena = chart->out->arena;
    const Forecast *forecast = result->forecast;
    const SeriesForecast *series = forecast->charted[chart->rank];
    name_chart(result, series, chart);
    size_t known = history_shown(series, chart);
    size_t count = series->count;
    Point *past = NEW_RAW(arena, Point, known + 3 * count);
    if (!past)
        return;
    Point *future = past + known;
    Point *band = future + count;
    for (size_t i = 0, from = series->history_count - known; i < known; i++)
        past[i] = (Point){series->times[from + i], series->values[from + i]};
    size_t bounded = 0;
    for (size_t i = 0; i < count; i++) {
        const taut_forecast_row *row = &forecast->rows[series->first + i];
        future[i] = (Point){forecast->times[series->first + i], row->prediction};
        bounded += isfinite(row->high - row->low) != 0;
    }
    for (size_t i = 0, next = 0; i < count; i++) {
        const taut_forecast_row *row = &forecast->rows[series->first + i];
        if (!isfinite(row->high - row->low))
            continue;
        band[next] = (Point){future[i].x, row->low};
        band[2 * bounded - ++next] = (Point){future[i].x, row->high};
    }
    for (const Point *point = past; point < band + 2 * bounded; point++)
        chart_include(chart, *point);

    /* A band of one forecast has no width. */
    Mark band_mark = bounded == 1 ? MARK_LINE : MARK_BAND;
    chart_explain(chart, MARK_LINE, INK_TRAIN, "history");
    chart_explain(chart, count == 1 ? MARK_DOTS : MARK_LINE, INK_TEST, "forecast");
    if (bounded > 0)
        chart_explain(chart, band_mark, INK_TEST,
                      phrase(arena, "%s interval", level_words(result->level).text));
    chart_open(chart);
    chart_path(chart, band, 2 * bounded, band_mark, INK_TEST);
    chart_path(chart, past, known, MARK_LINE, INK_TRAIN);
    chart_path(chart, future, count, MARK_LINE, INK_TEST);
    if (known == 1)
        chart_points(chart, past, 1, INK_TRAIN);
    if (count == 1)
        chart_points(chart, future, 1, INK_TEST);
    chart_close(chart);
}

const ChartKind *forecast_chart(const taut_result *result, size_t rank) {
    static const ChartKind sole = {"forecast", true, NULL, draw_forecast};
    static const ChartKind small[MOST_CHARTED] = {
        {"forecast-1", false, NULL, draw_forecast}, {"forecast-2", false, NULL, draw_forecast},
        {"forecast-3", false, NULL, draw_forecast}, {"forecast-4", false, NULL, draw_forecast},
        {"forecast-5", false, NULL, draw_forecast}, {"forecast-6", false, NULL, draw_forecast},
    };
    if (!result->forecast || rank >= MOST_CHARTED || !result->forecast->charted[rank])
        return NULL;
    return result->forecast->series_count == 1 ? &sole : &small[rank];
}
