#include "forecast/naive.h"

enum { MOST_STEPS = 10000 };

/* Only as much of Errors as the metrics of held-out rows need. */
static void add_error(Errors *errors, double weight, double error, double target) {
    errors->rows++;
    errors->above += error > 0;
    errors->target_size += weight * fabs(target);
    error_sums_add(&errors->model, error_sums_of_one(weight, error));
}

/* What one series has shown by an origin. */
typedef struct {
    size_t series;
    size_t origin; /* the first position that is not known */
    double sum, count;
    const Window *window;
    double forecasts[NAIVE_COUNT];
} Past;

static void learn_until(const Contest *contest, Past *past, double origin) {
    const History *history = contest->history;
    size_t end = history->starts[past->series + 1];
    for (; past->origin < end && history->ticks[past->origin] < origin - TICK_ROUNDING;
         past->origin++) {
        double target = contest->targets[past->origin];
        if (!isfinite(target))
            continue;
        past->forecasts[NAIVE_LAST] = target;
        past->sum += target;
        past->count++;
    }
}

static double recent_mean(const Contest *contest, const Past *past) {
    const History *history = contest->history;
    const Window *window = past->window;
    Reach horizon = contest->backtester->horizon;
    double from = horizon.ticks > 0 ? clock_move(&history->clock, window->origin, horizon, -1)
                                    : window->origin - (window->to - window->from);
    size_t first = history_search(history, history->starts[past->series], past->origin, from);
    double mean = mean_of_known(contest->targets, first, past->origin);
    return isnan(mean) ? past->forecasts[NAIVE_LAST] : mean;
}

/* A series with no past is given the baseline. */
static void enter_window(const Contest *contest, Past *past, const Window *window) {
    const Backtester *backtester = contest->backtester;
    const Predictor *predictor = &study_fold_fit(backtester->study, 0, window->fold)->predictor;
    double baseline = predictor->baseline.high / predictor_scale(predictor);
    if (!past->window || past->window->fold != window->fold) {
        const Window *first = window;
        while (first > backtester->windows && first[-1].fold == window->fold)
            first--;
        learn_until(contest, past, first->origin);
        past->forecasts[NAIVE_MEAN] = past->count > 0 ? past->sum / past->count : baseline;
    }
    past->window = window;
    learn_until(contest, past, window->origin);
    if (past->count == 0)
        past->forecasts[NAIVE_LAST] = baseline;
    past->forecasts[NAIVE_RECENT] = recent_mean(contest, past);
}

/* The latest known value a whole number of seasons back. The tries are limited, or irregular times
 * would have every season of their history searched. */
static double seasonal_value(const Contest *contest, const Past *past, size_t position) {
    enum { MOST_TRIES = 32 };
    const History *history = contest->history;
    Reach season = contest->backtester->season;
    size_t start = history->starts[past->series];
    double now = history->ticks[position];
    double length = season.months ? season.ticks * 31 / 28 : season.ticks; /* at its longest */
    size_t unknown = past->origin;
    for (int back = 0, tries = 0; season.ticks > 0 && unknown > start && tries < MOST_TRIES;
         tries++) {
        back = (int)fmin(
            fmax(back + 1, ceil((now - history->ticks[unknown - 1]) / length - TICK_ROUNDING)),
            INT32_MAX / 2);
        double tick = clock_move(&history->clock, now, season, -back);
        size_t found = history_find(history, past->series, position, tick);
        if (found < past->origin && isfinite(contest->targets[found]))
            return contest->targets[found];
        unknown = history_search(history, start, unknown, tick);
    }
    return past->forecasts[NAIVE_LAST];
}

static bool all_scored(const Backtester *backtester, size_t end) {
    for (size_t model = 0; model < backtester->study->model_count; model++)
        if (isnan(backtester->outcomes[model].reported[end]))
            return false;
    return true;
}

static void judge_series(Contest *contest, size_t series) {
    const Backtester *backtester = contest->backtester;
    const History *history = contest->history;
    const Window *window = backtester->windows;
    Past past = {series, .origin = history->starts[series]};
    while (past.origin < history->starts[series + 1] && isnan(contest->targets[past.origin]))
        past.origin++;
    contest->series_count += past.origin < history->starts[series + 1];
    for (size_t p = backtester->lags.ends.first[series]; p < history->starts[series + 1]; p++) {
        size_t end = end_index(&backtester->lags.ends, series, p);
        if (!all_scored(backtester, end))
            continue;
        window = window_at(backtester, window, history->ticks[p]);
        if (window != past.window)
            enter_window(contest, &past, window);
        past.forecasts[NAIVE_SEASONAL] = seasonal_value(contest, &past, p);
        double weight = backtester->weights ? backtester->weights[end] : 1;
        double target = contest->targets[p] * contest->scale;
        for (Naive naive = 0; naive < NAIVE_COUNT; naive++)
            add_error(&contest->naive[naive], weight,
                      target - past.forecasts[naive] * contest->scale, target);
        contest->farthest =
            fmax(contest->farthest, (double)steps_beyond(window->from, history->ticks[p]) + 1);
        size_t step = steps_beyond(window->origin, history->ticks[p]);
        for (size_t model = 0; step < contest->step_count && model < backtester->study->model_count;
             model++)
            add_error(&contest->steps[model * contest->step_count + step], weight,
                      backtester->outcomes[model].reported[end], target);
    }
}

taut_status contest_hold(const Backtester *backtester, Contest *contest) {
    const Study *study = backtester->study;
    const Job *job = study->job;
    const Lags *lags = &backtester->lags;
    *contest = (Contest){backtester, &lags->history, .scale = study_scale(study)};
    double *targets = NULL;
    TRY(study->groups->fits->predictor.linear.units.undone
            ? lags_read_target_column(lags, true, &targets)
            : lags_read_target(lags, study->groups->design->terms.target, true, &targets));
    contest->targets = targets;
    bool has_steps = lags->lag_count > 0 || job->options.horizon;
    for (const Window *window = backtester->windows;
         has_steps && window < backtester->windows + backtester->window_count; window++)
        contest->step_count = size_max(contest->step_count,
                                       (size_t)fmin(ceil(window->to - window->origin), MOST_STEPS));
    contest->steps = NEW(job->scratch, Errors, study->model_count * contest->step_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t series = 0; series < contest->history->series_count; series++)
        judge_series(contest, series);
    return TAUT_OK;
}
