/* Planning a backtest. backtest_report.c reports on it. */
#include "forecast/backtest.h"

#include "forecast/likely_series.h"
#include "table/date.h"

/* Nobody asked for the history of a table that merely has dates, so it gets no more than 64 MiB. */
enum { MOST_ROWS_UNASKED = 1 << 21, MOST_WINDOWS = 1 << 22 };

/* Its siblings are the other models'. */
static const Design *last_design(const Study *study) {
    return study->groups[study->model_count - 1].design;
}

static bool series_are_asked_for(const Backtester *backtester) {
    const taut_options *options = &backtester->study->job->options;
    return design_looks_back(last_design(backtester->study)) ||
           (backtester->study->split.summary.kind == SPLIT_TIME &&
            (options->series || options->horizon || options->season));
}

static taut_status refuse_split(const Study *study) {
    const Job *job = study->job;
    if (study->split.summary.kind != SPLIT_TIME && (job->options.horizon || job->options.season))
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "%s needs a split by time\nname the column with --time",
                    job->options.horizon ? "--horizon" : "--season");
    if (study_has_test_file(study) && design_looks_back(last_design(study)))
        return FAIL(
            job->error, TAUT_BAD_FORMULA,
            "lags need the test rows in one table with their history, so they cannot go with "
            "--test-file\n"
            "put both files in a folder, give that as the data, and split with --test-from");
    return TAUT_OK;
}

static taut_status refuse_shuffled_targets(const Backtester *backtester) {
    static const char *const options[] = {
        [SPLIT_RANDOM] = "--random", [SPLIT_GROUP] = "--group", [SPLIT_LAST] = "--last"};
    const Study *study = backtester->study;
    const Lags *lags = &backtester->lags;
    for (size_t i = 0; study->split.summary.kind != SPLIT_TIME && i < lags->lag_count; i++)
        if (isfinite(lag_target_distance(&lags->lags[i])))
            return FAIL(study->job->error, TAUT_BAD_FORMULA,
                        "with %s, %s would show the model targets that a forecast cannot know\n"
                        "split by time; --horizon says how far ahead to predict",
                        options[study->split.summary.kind], lags->lags[i].label);
    return TAUT_OK;
}

static taut_status load(Backtester *backtester, bool *repeats) {
    Job *job = backtester->study->job;
    const Design *design = last_design(backtester->study);
    History *history = &backtester->lags.history;
    *history = (History){job, design, {&job->executor}, .filtered = !design_looks_back(design)};
    TRY(history_load(history, repeats));
    backtester->loaded = true;
    return lags_compute(&backtester->lags);
}

/* Only the rows to predict, which are the lags' `ends`, will differ from the forecast's. */
static taut_status share_lags(Backtester *backtester) {
    Lags *lags = &backtester->lags;
    *lags = *backtester->of_forecast;
    lags->history.job = backtester->study->job;
    lags->history.parts[0] = &backtester->study->job->executor;
    backtester->loaded = true;
    return lags->lag_count > 0 ? lags_wrap_source(lags, 0) : TAUT_OK;
}

/* A cluster's table gets them as any other does, if it is as short and its rows can be had. */
static taut_status fetch_for_naive_forecasts(const Study *study) {
    taut_source **source = &study->job->executor.source;
    bool fetches = study->split.summary.kind == SPLIT_TIME && (*source)->kind->fetch &&
                   (*source)->row_estimate <= MOST_ROWS_UNASKED;
    return fetches ? job_fetch_rows(study->job, source, "a naive forecast") : TAUT_OK;
}

taut_status backtest_prepare(Backtester *backtester, const char *dates) {
    const Study *study = backtester->study;
    bool asked = series_are_asked_for(backtester);
    TRY(refuse_split(study));
    if (backtester->of_forecast)
        return share_lags(backtester);
    if (asked)
        TRY(lags_request_columns(study->job, last_design(study), false));
    else
        TRY(fetch_for_naive_forecasts(study));
    TRY(job_store_columns(study->job, last_design(study), dates));
    if (asked)
        TRY(load(backtester, &(bool){false}));
    return refuse_shuffled_targets(backtester);
}

/* The first rows usually show whether times repeat, and then there is nothing to load. */
static taut_status load_if_one_series(Backtester *backtester) {
    const Study *study = backtester->study;
    Job *job = study->job;
    bool repeats = false;
    if (job->executor.source->kind->run_scan || study->split.key.origin.high != 0)
        return TAUT_OK;
    TRY(find_likely_series(job, last_design(study), &repeats, &backtester->likely_series));
    if ((repeats && !job->options.where) || study->groups->tally.read > MOST_ROWS_UNASKED)
        return TAUT_OK;
    taut_status status = load(backtester, &repeats);
    if (backtester->loaded)
        backtester->likely_series = NULL;
    return repeats && status == TAUT_BAD_DATA ? TAUT_OK : status;
}

/* ---- Windows -------------------------------------------------------------------------------- */

taut_status reach_of_option(const History *history, const char *option, const char *text,
                            Reach *reach) {
    taut_error *error = history->job->error;
    TimeSpan span;
    *reach = (Reach){0};
    if (!text)
        return TAUT_OK;
    if (!span_read(text_of(text), &span))
        return FAIL(error, TAUT_BAD_USAGE,
                    "%s takes a span such as 3h, 7d, 4w or 12m, or a count of steps, not \"%s\"",
                    option, text);
    return clock_require_reach(&history->clock, span, option, reach, error);
}

static Reach usual_season(const Clock *clock) {
    const TimeSpan spans[] = {
        {IN_SECONDS, 7 * SECONDS_PER_DAY}, {IN_SECONDS, 52 * 7 * SECONDS_PER_DAY}, {IN_MONTHS, 12}};
    Reach season;
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        if (clock_reach(clock, spans[i], &season) && season.ticks > 1)
            return season;
    return (Reach){0};
}

/* Of the first row, in any series, whose key is not below one of the split's. */
static double first_tick_from(const Backtester *backtester, double key) {
    const History *history = &backtester->lags.history;
    double tick = INFINITY;
    key += backtester->study->split.key.origin.high;
    for (size_t s = 0; s < history->series_count; s++) {
        size_t first =
            first_not_below(history->keys, history->starts[s], history->starts[s + 1], key);
        if (first < history->starts[s + 1])
            tick = fmin(tick, history->ticks[first]);
    }
    return tick;
}

static taut_status add_windows(Backtester *backtester, size_t fold, size_t *capacity) {
    const Split *split = &backtester->study->split;
    const Job *job = backtester->study->job;
    const Clock *clock = &backtester->lags.history.clock;
    const Fold *rows = &split->folds[fold];
    double start = first_tick_from(backtester, rows->test.keys.from);
    double end = fmin(first_tick_from(backtester, rows->test.keys.to),
                      first_tick_from(backtester, split->keys.greatest) + 1);
    /* The gap holds for later windows too, though this one may happen to have no rows in it. */
    double gap = fmax(
        start - first_tick_from(backtester, rows->train.keys.to),
        floor(split->summary.gap * (clock->dated ? SECONDS_PER_DAY : 1) / clock_step_length(clock) +
              TICK_ROUNDING));
    double from = start;
    for (int block = 1; from < end - TICK_ROUNDING; block++) {
        double to = backtester->horizon.ticks > 0
                        ? fmin(clock_move(clock, start, backtester->horizon, block), end)
                        : end;
        if (backtester->window_count == MOST_WINDOWS)
            return FAIL(
                job->error, TAUT_BAD_DATA,
                "the test rows span more than %s horizons\nlengthen --horizon, or hold out less",
                grouped(MOST_WINDOWS).text);
        if (!RESERVE(job->scratch, backtester->windows, *capacity, backtester->window_count + 1))
            return FAIL_MEMORY(job->error);
        backtester->windows[backtester->window_count++] = (Window){from - gap, from, to, fold};
        from = to;
    }
    return TAUT_OK;
}

static taut_status find_windows(Backtester *backtester) {
    const History *history = &backtester->lags.history;
    const Job *job = history->job;
    size_t capacity = 0;
    TRY(reach_of_option(history, "--horizon", job->options.horizon, &backtester->horizon));
    TRY(reach_of_option(history, "--season", job->options.season, &backtester->season));
    if (!job->options.season)
        backtester->season = usual_season(&history->clock);
    for (size_t fold = 0; fold < backtester->study->split.fold_count; fold++)
        TRY(add_windows(backtester, fold, &capacity));
    size_t *first = NEW_RAW(job->scratch, size_t, history->series_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t s = 0; s < history->series_count; s++)
        first[s] = history_search(history, history->starts[s], history->starts[s + 1],
                                  backtester->windows ? backtester->windows->origin : INFINITY);
    return series_ends_new(history, first, &backtester->lags.ends);
}

/* ---- Recursion ------------------------------------------------------------------------------ */

static bool needs_own_predictions(const Backtester *backtester, size_t model) {
    double known = design_known_ahead(&backtester->lags, backtester->study->groups[model].design);
    for (size_t w = 0; w < backtester->window_count; w++)
        if (known < backtester->windows[w].to - backtester->windows[w].origin - TICK_ROUNDING)
            return true;
    return false;
}

static taut_status predict_lags(Backtester *backtester, size_t model) {
    Study *study = backtester->study;
    const Job *job = study->job;
    const FitGroup *group = &study->groups[model];
    TRY(recursion_check(group->design, group->loss, job->error));
    if (job->options.curve)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--curve cannot go with a lag of the target that is shorter than the horizon\n"
                    "use lags as long as --horizon, or a shorter --horizon");
    study->models[model].errors_compound = true;
    return recursion_run(&backtester->lags,
                         &(Recursion){group->design, group->fits, backtester->windows,
                                      backtester->window_count, .variant = model + 1,
                                      .variant_count = study->model_count});
}

taut_status backtest_plan(Backtester *backtester) {
    Study *study = backtester->study;
    if (study->split.summary.kind != SPLIT_TIME)
        return TAUT_OK;
    if (!backtester->loaded)
        TRY(load_if_one_series(backtester));
    if (!backtester->loaded)
        return TAUT_OK;
    TRY(find_windows(backtester));
    study->ignores_intervals = backtester->of_forecast != NULL;
    bool recursive = false;
    for (size_t model = 0; model < study->model_count; model++) {
        if (needs_own_predictions(backtester, model))
            TRY(predict_lags(backtester, model));
        recursive |= study->models[model].errors_compound;
    }
    if (recursive)
        TRY(study_set_tests_apart(study));
    return backtester->window_count > 0 ? outcomes_plan(backtester) : TAUT_OK;
}
