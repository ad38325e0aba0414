/* Reporting on a backtest: the naive forecasts, and each model's errors by distance ahead. */
#include "design/transform.h"
#include "forecast/backtest.h"

enum { MOST_STEPS = 10000 };

/* As much of Errors as a row at a time can cheaply give. */
typedef struct {
    int64_t rows, above;
    ErrorSums sums;
    double target_size;
} Tab;

static void tab_add(Tab *tab, double weight, double error, double target) {
    tab->rows++;
    tab->above += error > 0;
    tab->sums.weight += weight;
    tab->sums.sum += weight * error;
    tab->sums.absolute += weight * fabs(error);
    tab->sums.squares += weight * error * error;
    tab->target_size += weight * fabs(target);
}

typedef struct {
    const Backtester *backtester;
    const History *history;
    const double *targets; /* for each position, in the units that are reported */
    double scale;
    Tab naive[NAIVE_COUNT];
    Tab *steps; /* for each model, `step_count` of them */
    size_t step_count;
    double farthest; /* of the steps into a window that were scored */
} Contest;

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
    double sum = 0;
    double count = 0;
    for (size_t p = history_search(history, history->starts[past->series], past->origin, from);
         p < past->origin; p++) {
        sum += isfinite(contest->targets[p]) ? contest->targets[p] : 0;
        count += isfinite(contest->targets[p]) ? 1 : 0;
    }
    return count > 0 ? sum / count : past->forecasts[NAIVE_LAST];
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

/* Times that keep no rhythm would otherwise have every season of their history searched. */
static double seasonal_value(const Contest *contest, const Past *past, size_t position) {
    enum { MOST_TRIES = 32 };
    const History *history = contest->history;
    Reach season = contest->backtester->season;
    size_t start = history->starts[past->series];
    double now = history->ticks[position];
    double length = season.months ? season.ticks * 31 / 28 : season.ticks;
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
            tab_add(&contest->naive[naive], weight, target - past.forecasts[naive] * contest->scale,
                    target);
        contest->farthest =
            fmax(contest->farthest, (double)steps_beyond(window->from, history->ticks[p]) + 1);
        size_t step = steps_beyond(window->origin, history->ticks[p]);
        for (size_t model = 0; step < contest->step_count && model < backtester->study->model_count;
             model++)
            tab_add(&contest->steps[model * contest->step_count + step], weight,
                    backtester->outcomes[model].reported[end], target);
    }
}

static taut_status hold_contest(Contest *contest) {
    const Backtester *backtester = contest->backtester;
    const Study *study = backtester->study;
    const Job *job = study->job;
    const Design *design = study->groups->design;
    Expression column = {.operation = OP_COLUMN, .text = design_left_side(design).column};
    double *targets = NULL;
    TRY(lags_read_target(&backtester->lags,
                         study->groups->fits->predictor.linear.units.undone ? &column
                                                                            : design->terms.target,
                         true, &targets));
    contest->targets = targets;
    bool has_steps = backtester->lags.lag_count > 0 || job->options.horizon;
    for (const Window *window = backtester->windows;
         has_steps && window < backtester->windows + backtester->window_count; window++)
        contest->step_count = size_max(contest->step_count,
                                       (size_t)fmin(ceil(window->to - window->origin), MOST_STEPS));
    contest->steps = NEW(job->scratch, Tab, study->model_count * contest->step_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t series = 0; series < contest->history->series_count; series++)
        judge_series(contest, series);
    return TAUT_OK;
}

/* ---- The findings --------------------------------------------------------------------------- */

static const char *seasonal_words(Arena *arena, const Backtest *backtest) {
    static const struct {
        const char *step, *season, *words;
    } usual[] = {
        {"1d", "7d", "the same day last week"},    {"1h", "7d", "the same hour last week"},
        {"1h", "1d", "the same hour yesterday"},   {"1w", "52w", "the same week last year"},
        {"1m", "12m", "the same month last year"}, {"3m", "12m", "the same quarter last year"},
    };
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (strcmp(usual[i].step, backtest->step) == 0 &&
            strcmp(usual[i].season, backtest->season) == 0)
            return usual[i].words;
    return arena_print(arena, "the value a season (%s) earlier", backtest->season);
}

static const char *naive_words(Arena *arena, const Backtest *backtest) {
    bool several = backtest->series_count > 1;
    switch (backtest->best) {
    case NAIVE_LAST:
        return "the last known value";
    case NAIVE_SEASONAL:
        return seasonal_words(arena, backtest);
    case NAIVE_RECENT:
        return several ? "each series' recent mean" : "the recent mean";
    default:
        return several ? "each series' mean" : "the mean";
    }
}

static const char *spell(Arena *arena, const Clock *clock, Reach reach) {
    if (reach.months)
        return arena_print(arena, "%dm", reach.months);
    return reach.ticks > 0 ? arena_string(arena, clock_spell(clock, reach.ticks).text) : NULL;
}

/* The test rows may end before the horizon does, or their lags may break off. */
static Reach horizon_tested(const Contest *contest) {
    const Backtester *backtester = contest->backtester;
    return contest->farthest < backtester->horizon.ticks ? (Reach){contest->farthest, 0}
                                                         : backtester->horizon;
}

static taut_metrics metrics_of_tab(const Contest *contest, const Tab *tab, Moments target,
                                   Loss loss) {
    Errors errors = {.rows = tab->rows,
                     .above = tab->above,
                     .model = tab->sums,
                     .target_size = tab->target_size,
                     .target = target};
    return metrics_of_held_out(&errors, loss.quantile, contest->scale);
}

/* The mean of one series is the baseline, of which another note speaks. */
static void note_defeat(const Design *design, taut_result *result) {
    const double beyond_a_draw = 1.005;
    const Backtest *backtest = result->backtest;
    const Measure *measure = result->loss.estimator->measure;
    double own = measure_in(measure, &result->scores.test);
    double naive = measure_in(measure, &backtest->naive[backtest->best]);
    bool is_rounding = own < 1e-12 * measure_in(measure, &result->scores.baseline);
    if (!(own > beyond_a_draw * naive) || is_rounding ||
        (backtest->best == NAIVE_MEAN && backtest->series_count == 1))
        return;
    if (design->program.lag_count > 0 || backtest->best == NAIVE_MEAN)
        notes_add(&result->notes, NOTE_NAIVE_WINS, "The model loses to a naive forecast: %s.",
                  backtest->best_words);
    else
        notes_add(&result->notes, NOTE_NAIVE_WINS,
                  "The model loses to a naive forecast: %s. With a term such as lag(%s, %s) it "
                  "could learn from the series' own past.",
                  backtest->best_words, design_target(design)->label,
                  backtest->best == NAIVE_SEASONAL ? backtest->season : backtest->step);
}

static taut_status report_model(const Contest *contest, size_t model, taut_result *result) {
    const Backtester *backtester = contest->backtester;
    const Job *job = backtester->study->job;
    const Clock *clock = &contest->history->clock;
    Backtest *backtest = result->backtest = NEW(job->arena, Backtest, 1);
    TRY(arena_check(job->arena, job->error));
    *backtest = (Backtest){.series = contest->history->design->spec.series,
                           .series_count = contest->history->series_count,
                           .step = spell(job->arena, clock, (Reach){1, 0}),
                           .horizon = spell(job->arena, clock, horizon_tested(contest)),
                           .season = spell(job->arena, clock, backtester->season),
                           .steps = NEW(job->arena, StepScore, contest->step_count)};
    TRY(arena_check(job->arena, job->error));
    const Measure *measure = result->loss.estimator->measure;
    Moments target = study_test_errors(backtester->study, model).target;
    for (Naive naive = 0; naive < NAIVE_COUNT; naive++) {
        backtest->naive[naive] =
            metrics_of_tab(contest, &contest->naive[naive], target, result->loss);
        if (measure_in(measure, &backtest->naive[naive]) <
            measure_in(measure, &backtest->naive[backtest->best]))
            backtest->best = naive;
    }
    for (size_t step = 0; step < contest->step_count; step++) {
        const Tab *tab = &contest->steps[model * contest->step_count + step];
        if (tab->rows > 0)
            backtest->steps[backtest->step_count++] = (StepScore){
                (int64_t)step + 1, metrics_of_tab(contest, tab, (Moments){0}, result->loss)};
    }
    backtest->best_words = naive_words(job->arena, backtest);
    TRY(arena_check(job->arena, job->error));
    note_defeat(backtester->study->groups[model].design, result);
    return TAUT_OK;
}

taut_status backtest_report(const Backtester *backtester, taut_result *results) {
    const Study *study = backtester->study;
    const Job *job = study->job;
    for (size_t model = 0; model < study->model_count; model++)
        results[model].likely_series = arena_string(job->arena, backtester->likely_series);
    if (backtester->window_count == 0)
        return arena_check(job->arena, job->error);
    Contest contest = {backtester, &backtester->lags.history, .scale = study_scale(study)};
    TRY(hold_contest(&contest));
    /* A row that names no series is scored, but it has no past, so the contest would be unequal. */
    for (size_t model = 0; model < study->model_count; model++)
        if (contest.naive->rows == results[model].scores.test.rows)
            TRY(report_model(&contest, model, &results[model]));
    return TAUT_OK;
}
