/* The forecasts, and the backtest's error by distance ahead. */
#include "report/describe.h"

/* ---- By distance ahead ---------------------------------------------------------------------- */

void describe_steps(const taut_result *result, Document *document) {
    enum { MOST_SHOWN = 8 };
    const Backtest *backtest = result->backtest;
    if (!backtest || backtest->step_count < 2)
        return;
    const Measure *measure = result->loss.estimator->measure;
    FigureRange spread = {0};
    for (size_t i = 0; i < backtest->step_count; i++)
        spread_include(&spread, measure_in(measure, &backtest->steps[i].test));

    Section *table = add_section(document, "Test error by distance ahead");
    add_column(table, "ahead", ALIGN_LEFT);
    ADD_NUMBER_COLUMNS(table, "test rows", measure->heading, "bias");
    size_t shown = size_min(backtest->step_count, MOST_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        const StepScore *score = &backtest->steps[i * (backtest->step_count - 1) / (shown - 1)];
        add_cell(table, span_words(backtest->step, score->step).text);
        add_count(table, score->test.rows);
        add_figure(table, spread_figure(spread, measure_in(measure, &score->test)));
        add_figure(table, figure_at(score->test.bias, spread_place(spread)));
    }
    if (shown < backtest->step_count)
        add_remark(table, "These are %zu of %s distances; the JSON has them all.", shown,
                   grouped((int64_t)backtest->step_count).text);
}

/* ---- The forecasts -------------------------------------------------------------------------- */

/* Three digits of the series' greatest forecast, or more if its intervals are narrow. */
static int series_place(const taut_forecast_row *rows, size_t count) {
    const double negligible = 1e-6;
    double greatest = 0;
    double widest = 0;
    for (size_t i = 0; i < count; i++) {
        greatest = fmax(greatest, fabs(rows[i].prediction));
        widest = fmax(widest, rows[i].high - rows[i].low);
    }
    int place = place_of(greatest, 3);
    bool narrow = widest > negligible * greatest && place_of(widest, 2) < place;
    return narrow ? place_of(widest, 2) : place;
}

/* What is nothing beside the series' other forecasts shows as 0. */
static Figure forecast_figure(double value, int place) {
    return figure_at(fabs(value) < pow(10, place < 0 ? place : 0) / 2 ? 0 : value, place);
}

static void add_forecasts(Section *table, const Forecast *forecast, const SeriesForecast *series,
                          size_t count) {
    const taut_forecast_row *rows = forecast->rows + series->first;
    int place = series_place(rows, count);
    for (size_t i = 0; i < count; i++) {
        add_cell(table, i ? "" : labels_words(table->arena, forecast, series->labels));
        add_cell(table, rows[i].time);
        add_cell(table, isnan(rows[i].prediction)
                            ? "none"
                            : forecast_figure(rows[i].prediction, place).text);
        add_range(table, forecast_figure(rows[i].low, place), forecast_figure(rows[i].high, place));
    }
}

void describe_forecasts(const taut_result *result, Document *document) {
    enum { MOST_ON_A_SCREEN = 31, MOST_ON_A_PAGE = 500 };
    const Forecast *forecast = result->forecast;
    Arena *arena = document->arena;
    Section *table = add_section(document, phrase(arena, "Forecasts of %s", result->target));
    table->leads = forecast->row_count <= MOST_ON_A_SCREEN;
    add_column(table, labels_words(arena, forecast, forecast->series_columns), ALIGN_LEFT);
    add_column(table, forecast->time_column, ALIGN_LEFT);
    add_column(table, "forecast", ALIGN_POINT);
    add_column(table, phrase(arena, "%s interval", level_words(result->level).text), ALIGN_RANGE);

    size_t most = document->is_page ? MOST_ON_A_PAGE : MOST_ON_A_SCREEN;
    size_t shown = 0;
    for (size_t s = 0; s < forecast->series_count; s++) {
        /* Only the first series is ever cut short. */
        size_t count = size_min(forecast->series[s].count, most);
        if (shown + count > most)
            break;
        add_forecasts(table, forecast, &forecast->series[s], count);
        shown += count;
    }
    if (shown < forecast->row_count)
        add_remark(table, "These are the first %zu of %s forecasts; --output writes them all.",
                   shown, grouped((int64_t)forecast->row_count).text);
}
