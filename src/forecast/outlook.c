#include "forecast/outlook.h"

#include "design/transform.h"
#include "model/explain.h"

static const char *explain_hindrances(Arena *arena, const Hindrances *met) {
    const char *missing = explain_missing(arena, met->design, &met->tally);
    Listing causes = {.text.arena = arena, .separator = ", or ", .most = 2};
    if (met->obstructed != NO_POSITION)
        listing_add(&causes, "%s", explain_unseen(arena, met->design, met->obstacle));
    if (*missing)
        listing_add(&causes, "a missing value in %s", missing);
    return causes.count ? listing_end(&causes, "") : "a term that is not a finite number";
}

taut_status outlook_predict(Future *future, const FitGroup *group, Outlook *outlook) {
    Lags *lags = &future->lags;
    const Job *job = lags->history.job;
    if (design_known_ahead(lags, group->design) < (double)future->horizon - TICK_ROUNDING)
        TRY(recursion_check(group->design, group->loss, job->error));
    *outlook = (Outlook){history_blanks(&lags->history, lags->ends.count),
                         history_blanks(&lags->history, lags->ends.count), NULL};
    TRY(arena_check(job->scratch, job->error));
    Window all = {-INFINITY, -INFINITY, INFINITY, 0};
    Hindrances met;
    TRY(recursion_run(lags, &(Recursion){group->design, group->fits, &all, 1,
                                         .left_sides = outlook->left_sides,
                                         .predictions = outlook->predictions, .hindrances = &met}));
    outlook->causes = explain_hindrances(job->scratch, &met);
    const char *imputed = explain_imputed(job->scratch, met.design, &met.tally);
    if (*imputed)
        notes_add(job->notes, NOTE_IMPUTED,
                  "Missing cells of the future were filled in: %s. The intervals do not allow for "
                  "more such gaps than the backtest had.",
                  imputed);
    return future_check_lags(future, outlook->predictions);
}

/* Some rows that a note will speak of. */
typedef struct {
    int64_t count;
    size_t series, position; /* of the first */
} Examples;

static void count_example(Examples *examples, size_t series, size_t position) {
    if (examples->count++ == 0)
        *examples = (Examples){1, series, position};
}

typedef struct {
    const Future *future;
    const History *history;
    const Outlook *outlook;
    const Bands *bands;
    Forecast *forecast;
    double *times;
    size_t *numbers; /* of the forecast's series in the history */
    Examples unpredicted, unbounded, negative;
} Reporter;

static bool was_never_negative(const Future *future, size_t series) {
    for (size_t p = future->lags.history.starts[series]; p < future->lags.ends.first[series]; p++)
        if (future->targets[p] < 0)
            return false;
    return true;
}

static void set_interval(const Reporter *reporter, double left_side, Band band, bool has_floor,
                         taut_forecast_row *row) {
    double ends[] = {left_side - band.below, left_side + band.above};
    Transform transform = design_left_side(reporter->history->design).transform;
    if (transform_can_be_undone(transform))
        transform_undo(transform, ends, COUNT_OF(ends));
    row->low = fmin(has_floor ? fmax(ends[0], 0) : ends[0], row->prediction);
    row->high = fmax(ends[1], row->prediction);
}

static const char *const *copy_labels(const History *history, size_t series) {
    size_t width = history->design->series_count;
    const char **labels = NEW(history->job->arena, const char *, width + 1);
    for (size_t c = 0; labels && c < width; c++)
        labels[c] = arena_string(history->job->arena, history->labels[series * width + c]);
    return labels;
}

static void report_series(Reporter *reporter, size_t series) {
    const Future *future = reporter->future;
    const History *history = reporter->history;
    Forecast *forecast = reporter->forecast;
    SeriesForecast own = {.first = forecast->row_count};
    bool has_floor = was_never_negative(future, series);
    for (size_t p = future->lags.ends.first[series]; p < history->starts[series + 1]; p++) {
        size_t end = end_index(&future->lags.ends, series, p);
        if (!future->wanted[end])
            continue;
        own.labels = own.count++ ? own.labels : copy_labels(history, series);
        reporter->times[forecast->row_count] = history->keys[p];
        taut_forecast_row *row = &forecast->rows[forecast->row_count++];
        *row = (taut_forecast_row){
            own.labels,
            history_write_time(history, history->keys[p], future->offsets[p], history->job->arena),
            reporter->outlook->predictions[end], NAN, NAN};
        Band band = reporter->bands
                        ? bands_at(reporter->bands, series,
                                   steps_beyond(future_origin(future, series), history->ticks[p]))
                        : (Band){NAN, NAN};
        if (isnan(row->prediction))
            count_example(&reporter->unpredicted, series, p);
        else if (isnan(band.above))
            count_example(&reporter->unbounded, series, p);
        else
            set_interval(reporter, reporter->outlook->left_sides[end], band, has_floor, row);
        if (has_floor && row->prediction < 0)
            count_example(&reporter->negative, series, p);
    }
    if (own.count == 0)
        return;
    own.error = reporter->bands ? reporter->bands->errors[series] : NAN;
    reporter->numbers[forecast->series_count] = series;
    forecast->series[forecast->series_count++] = own;
}

/* For the charts of the series that the backtest missed by most. */
static void keep_worst_histories(const Reporter *reporter) {
    enum { FEWEST_ROWS = 125, ROWS_FOR_A_FORECAST = 5 };
    const History *history = reporter->history;
    Forecast *forecast = reporter->forecast;
    for (size_t chart = 0; chart < size_min(MOST_CHARTED, forecast->series_count); chart++) {
        SeriesForecast *worst = NULL;
        for (SeriesForecast *each = forecast->series;
             each < forecast->series + forecast->series_count; each++)
            if (each->history_count == 0 &&
                (!worst || fmax(each->error, -1) > fmax(worst->error, -1)))
                worst = each;
        if (!worst)
            return;
        size_t series = reporter->numbers[worst - forecast->series];
        size_t end = reporter->future->lags.ends.first[series];
        size_t count = size_min(end - history->starts[series],
                                size_max(FEWEST_ROWS, ROWS_FOR_A_FORECAST * worst->count));
        worst->times = NEW_COPY(history->job->arena, double, history->keys + end - count, count);
        worst->values =
            NEW_COPY(history->job->arena, double, reporter->future->targets + end - count, count);
        worst->history_count = count;
        forecast->charted[chart] = worst;
    }
}

/* `3 of 70 forecasts, the first for Shop = "North" at 2025-06-02,` */
static const char *example_words(const Reporter *reporter, Examples examples) {
    const History *history = reporter->history;
    bool named = history->design->series_count > 0;
    const char *words = arena_print(
        history->job->scratch, "%s of %s forecasts (%sfor %s%s%s)", grouped(examples.count).text,
        grouped((int64_t)reporter->forecast->row_count).text,
        examples.count > 1 ? "the first " : "",
        named ? history_series_name(history, examples.series) : "", named ? " at " : "",
        history_time_name(history, history->keys[examples.position]));
    return words ? words : "";
}

static taut_status add_notes(const Reporter *reporter) {
    const char *causes = reporter->outlook->causes;
    const Job *job = reporter->history->job;
    if (reporter->unpredicted.count == (int64_t)reporter->forecast->row_count)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "no row of the future can be predicted: each has %s\n"
                    "check the future's cells against the history's, or leave that term out",
                    causes);
    if (reporter->unpredicted.count)
        notes_add(job->notes, NOTE_DROPPED_ROWS, "%s could not be made, for %s.%s",
                  example_words(reporter, reporter->unpredicted), causes,
                  reporter->future->lags.lag_count ? " fill(lag(...), V) bridges gaps." : "");
    if (!reporter->bands)
        notes_add(job->notes, NOTE_NO_INTERVALS,
                  "There is too little history to backtest at this horizon, so the forecasts are "
                  "unchecked and have no intervals.");
    else if (reporter->unbounded.count)
        notes_add(
            job->notes, NOTE_NO_INTERVALS,
            "%s %s no interval. That takes two backtest windows of the series, and scored rows at "
            "least half as far beyond the last target. Gaps in the history cut a backtest short.",
            example_words(reporter, reporter->unbounded),
            plural(reporter->unbounded.count, "has", "have"));
    if (reporter->negative.count)
        notes_add(job->notes, NOTE_EXTRAPOLATION,
                  "%s %s below 0, which the series never was. A model of its log1p or sqrt follows "
                  "small values better.",
                  example_words(reporter, reporter->negative),
                  plural(reporter->negative.count, "is", "are"));
    return TAUT_OK;
}

taut_status outlook_report(const Future *future, const Outlook *outlook, const Bands *bands,
                           Forecast *forecast) {
    const History *history = &future->lags.history;
    const Design *design = history->design;
    const Job *job = history->job;
    const char **columns = NEW(job->arena, const char *, design->series_count);
    Reporter reporter = {future,
                         history,
                         outlook,
                         bands,
                         forecast,
                         NEW_RAW(job->arena, double, future->wanted_count),
                         .numbers = NEW_RAW(job->scratch, size_t, history->series_count)};
    *forecast = (Forecast){columns,
                           design->series_count,
                           design->spec.time,
                           history->clock.dated,
                           NEW_RAW(job->arena, taut_forecast_row, future->wanted_count),
                           reporter.times,
                           .series = NEW_RAW(job->arena, SeriesForecast, history->series_count)};
    TRY(arena_check(job->arena, job->error));
    TRY(arena_check(job->scratch, job->error));
    for (size_t c = 0; c < design->series_count; c++)
        columns[c] = design->spec.schema.columns[design->series[c]].name;
    for (size_t s = 0; s < history->series_count; s++)
        report_series(&reporter, s);
    if (job->options.charts)
        keep_worst_histories(&reporter);
    TRY(arena_check(job->arena, job->error));
    return add_notes(&reporter);
}
