/* What a backtest found, as a result has it. */
#include "forecast/naive.h"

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
                           .series_count = contest->series_count,
                           .step = spell(job->arena, clock, (Reach){1, 0}),
                           .horizon = spell(job->arena, clock, horizon_tested(contest)),
                           .season = spell(job->arena, clock, backtester->season),
                           .steps = NEW(job->arena, StepScore, contest->step_count)};
    TRY(arena_check(job->arena, job->error));
    const Measure *measure = result->loss.estimator->measure;
    double quantile = result->loss.quantile;
    for (Naive naive = 0; naive < NAIVE_COUNT; naive++) {
        Errors errors = contest->naive[naive];
        errors.target = study_test_errors(backtester->study, model).target;
        backtest->naive[naive] = metrics_of_held_out(&errors, quantile, contest->scale);
        if (measure_in(measure, &backtest->naive[naive]) <
            measure_in(measure, &backtest->naive[backtest->best]))
            backtest->best = naive;
    }
    for (size_t step = 0; step < contest->step_count; step++) {
        const Errors *errors = &contest->steps[model * contest->step_count + step];
        if (errors->rows > 0)
            backtest->steps[backtest->step_count++] = (StepScore){
                (int64_t)step + 1, metrics_of_held_out(errors, quantile, contest->scale)};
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
    Contest contest;
    TRY(contest_hold(backtester, &contest));
    /* A row that names no series is scored, but it has no past, so the contest would be unequal. */
    for (size_t model = 0; model < study->model_count; model++)
        if (contest.naive->rows == results[model].scores.test.rows)
            TRY(report_model(&contest, model, &results[model]));
    return TAUT_OK;
}
