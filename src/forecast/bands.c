#include "forecast/bands.h"

#include "base/long_array.h"
#include "numeric/distributions.h"
#include "numeric/ranking.h"

#include <stdlib.h>

typedef struct {
    double value;
    size_t window, step;
} Miss;

typedef struct {
    double size;
    size_t series;
} Sized;

typedef struct {
    const Backtester *backtester;
    Bands *bands;
    double level;
    Miss *misses; /* room for one series' */
    ErrorSums *steps, *windows;
    size_t farthest; /* step with an error: gaps in the history may cut every recursion short */
    size_t error_count;
    Ranked *draws;
    size_t draw_count;
} Learner;

/* Puts the series' errors, divided by the growth so far, in `misses`, and pools them. */
static ErrorSums gather_misses(const Learner *learner, size_t series) {
    const Backtester *backtester = learner->backtester;
    const History *history = &backtester->lags.history;
    const Window *window = backtester->windows;
    ErrorSums all = {0};
    for (size_t p = backtester->lags.ends.first[series]; p < history->starts[series + 1]; p++) {
        double error =
            backtester->outcomes->left_side[end_index(&backtester->lags.ends, series, p)];
        if (!isfinite(error))
            continue;
        window = window_at(backtester, window, history->ticks[p]);
        size_t step =
            size_min(steps_beyond(window->from, history->ticks[p]), learner->bands->steps - 1);
        error /= learner->bands->growth[step];
        learner->misses[(size_t)all.weight] =
            (Miss){error, (size_t)(window - backtester->windows), step};
        error_sums_add(&all, error_sums_of_one(1, error));
    }
    return all;
}

/* Errors do not shrink with distance, so neighbours are pooled until none falls (Barlow and others,
 * 1972), and until each pool is large enough to trust. */
static void set_growth(const Learner *learner, size_t *ends) {
    const double fewest = 60;
    Bands *bands = learner->bands;
    ErrorSums *pools = learner->steps;
    size_t count = 0;
    for (size_t step = 0; step < bands->steps; step++) {
        ErrorSums pool = pools[step];
        for (; count > 0; count--) {
            ErrorSums before = pools[count - 1];
            bool is_short =
                before.weight < fewest || (step + 1 == bands->steps && pool.weight < fewest);
            if (!is_short && before.squares * pool.weight <= pool.squares * before.weight &&
                before.squares > 0)
                break;
            error_sums_add(&pool, before);
        }
        pools[count] = pool;
        ends[count++] = step + 1;
    }
    for (size_t i = 0, step = 0; i < count; i++)
        for (; step < ends[i] && pools[i].squares > 0; step++)
            bands->growth[step] = sqrt(pools[i].squares / pools[i].weight);
}

static void pool_steps(Learner *learner, size_t series) {
    ErrorSums all = gather_misses(learner, series);
    learner->error_count += (size_t)all.weight;
    for (const Miss *miss = learner->misses; miss < learner->misses + (size_t)all.weight; miss++) {
        learner->farthest = size_max(learner->farthest, miss->step);
        if (all.squares == 0)
            continue;
        learner->steps[miss->step].squares += miss->value * miss->value * all.weight / all.squares;
        learner->steps[miss->step].weight++;
    }
}

/* A window's errors are neither independent nor one, so the degrees of freedom lie between. */
static double learn_spread(Learner *learner, size_t series) {
    ErrorSums all = gather_misses(learner, series);
    const Miss *end = learner->misses + (size_t)all.weight;
    double windows = 0;
    for (const Miss *miss = learner->misses; miss < end; miss++) {
        ErrorSums *own = &learner->windows[miss->window];
        if (miss == learner->misses || miss[-1].window != miss->window) {
            *own = (ErrorSums){0};
            windows++;
        }
        error_sums_add(own, error_sums_of_one(1, miss->value));
    }
    if (windows < 2)
        return NAN;
    double reach = t_quantile((1 + learner->level) / 2, round(sqrt(windows * all.weight)));
    for (const Miss *miss = learner->misses; miss < end; miss++) {
        ErrorSums own = learner->windows[miss->window];
        double others = (all.squares - own.squares) / (all.weight - own.weight);
        if (others > 0)
            learner->draws[learner->draw_count++] =
                (Ranked){miss->value / (reach * sqrt(others)), .weight = 1};
    }
    return reach * sqrt(all.squares / all.weight);
}

/* From 1. */
static double ranked_draw(const Learner *learner, double rank) {
    return learner->draws[rank_by_weight(learner->draws, learner->draw_count, rank)].key;
}

/* The draws are in units of a normal interval, which stands unless they are enough to overrule it.
 */
static Band quantiles_of_draws(const Learner *learner) {
    const double enough_in_a_tail = 10;
    size_t count = learner->draw_count;
    double tail = floor((double)(count + 1) * (1 - learner->level) / 2);
    if (tail >= enough_in_a_tail) {
        double below = fmax(-ranked_draw(learner, tail), 0);
        return (Band){below, fmax(ranked_draw(learner, (double)count + 1 - tail), 0)};
    }
    for (size_t i = 0; i < count; i++)
        learner->draws[i].key = fabs(learner->draws[i].key);
    double rank = ceil((double)count * learner->level);
    double reach = tail >= 1 ? fmax(ranked_draw(learner, rank), 1) : 1;
    return (Band){reach, reach};
}

static Band scaled(Band band, double factor) {
    return (Band){band.below * factor, band.above * factor};
}

static void learn_class(Learner *learner, const Sized *first, const Sized *end) {
    Band *bands = learner->bands->series;
    learner->draw_count = 0;
    for (const Sized *each = first; each < end; each++)
        bands[each->series].above = learn_spread(learner, each->series);
    Band shape = quantiles_of_draws(learner);
    for (const Sized *each = first; each < end; each++)
        bands[each->series] = scaled(shape, bands[each->series].above);
}

static int compare_sizes(const void *a, const void *b) {
    const Sized *left = a;
    const Sized *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return (left->series > right->series) - (left->series < right->series);
}

/* An effect that suits the middling series is too much for the small and too little for the large,
 * so their errors differ in shape as well as in spread. */
static taut_status learn_by_size(Learner *learner) {
    enum { MOST_CLASSES = 5, ERRORS_FOR_A_CLASS = 150 };
    const Lags *lags = &learner->backtester->lags;
    const Job *job = lags->history.job;
    Sized *order = NEW_RAW(job->scratch, Sized, lags->history.series_count);
    double *targets = NULL;
    TRY(arena_check(job->scratch, job->error));
    TRY(lags_read_target(lags, lags->history.design->terms.target, true, &targets));
    size_t count = 0;
    for (size_t s = 0; s < lags->history.series_count; s++) {
        /* From before the backtest, so that its errors do not choose a series' class. */
        double size = mean_of_known(targets, lags->history.starts[s], lags->ends.first[s]);
        order[count] = (Sized){isnan(size) ? 0 : size, s};
        count += isnan(learner->bands->errors[s]) ? 0 : 1;
        learner->bands->series[s] = (Band){NAN, NAN};
    }
    qsort(order, count, sizeof *order, compare_sizes);
    size_t classes = size_max(size_min(learner->error_count / ERRORS_FOR_A_CLASS, MOST_CLASSES), 1);
    for (size_t c = 0; c < classes; c++)
        learn_class(learner, order + c * count / classes, order + (c + 1) * count / classes);
    return TAUT_OK;
}

static double reported_error(const Backtester *backtester, size_t series) {
    const SeriesEnds *ends = &backtester->lags.ends;
    ErrorSums all = {0};
    for (size_t p = ends->first[series]; p < backtester->lags.history.starts[series + 1]; p++) {
        double error = backtester->outcomes->reported[end_index(ends, series, p)];
        if (!isnan(error))
            error_sums_add(&all, error_sums_of_one(1, error));
    }
    return sqrt(all.squares / all.weight) / study_scale(backtester->study);
}

taut_status bands_learn(const Backtester *backtester, size_t steps, Bands *bands) {
    const History *history = &backtester->lags.history;
    const Job *job = history->job;
    size_t longest = 0;
    for (size_t s = 0; s < history->series_count; s++)
        longest = size_max(longest, history->starts[s + 1] - backtester->lags.ends.first[s]);
    *bands = (Bands){NEW_RAW(job->scratch, Band, history->series_count),
                     history_blanks(history, history->series_count),
                     NEW_RAW(job->scratch, double, steps), .steps = steps};
    Learner learner = {backtester,
                       bands,
                       job->settings.level,
                       .misses = NEW_RAW(job->scratch, Miss, longest),
                       .steps = NEW(job->scratch, ErrorSums, steps),
                       .windows = NEW(job->scratch, ErrorSums, backtester->window_count),
                       .draws = NEW_LONG(job->scratch, Ranked, backtester->lags.ends.count)};
    size_t *pool_ends = NEW_RAW(job->scratch, size_t, steps);
    TRY(arena_check(job->scratch, job->error));
    for (size_t step = 0; step < steps; step++)
        bands->growth[step] = 1;
    for (size_t s = 0; s < history->series_count; s++)
        pool_steps(&learner, s);
    bands->steps = learner.farthest + 1;
    set_growth(&learner, pool_ends);
    for (size_t s = 0; s < history->series_count; s++)
        bands->errors[s] = reported_error(backtester, s);
    return learn_by_size(&learner);
}

/* A little beyond the backtest, as for a series whose last target is missing, errors are taken to
 * grow as a random walk's do. */
Band bands_at(const Bands *bands, size_t series, size_t step) {
    double beyond = fmax((double)(step + 1) / (double)bands->steps, 1);
    double growth = bands->growth[size_min(step, bands->steps - 1)] * sqrt(beyond);
    return scaled(bands->series[series], beyond > 2 ? NAN : growth);
}
