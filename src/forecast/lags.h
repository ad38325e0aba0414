/* Lags and moving means.
 *
 * A track is a number for each position of the history: the value of some arithmetic in that row,
 * or the moving mean of another track. A lag is a track looked up at an earlier time. A source then
 * stands in front of the job's own and supplies lags as columns, so no pass knows of them. */
#pragma once

#include "forecast/history.h"

typedef struct Track {
    const Expression *expression;
    const char *label;
    double *values;

    const struct Track *averaged; /* over `window`; NULL if the track is arithmetic */
    Reach window;
    Program program;
    Slot slot;

    /* The fewest ticks back at which it sees the target: 0 in its own row, INFINITY for never. */
    double target_distance;
    size_t index;
} Track;

typedef struct {
    const char *label;
    const Track *track;
    Reach reach;      /* nothing, for a moving mean that stands alone */
    double **guessed; /* for each variant: its values among `ends`, or NULL if they are as known */
} Lag;

typedef struct {
    History history;
    Track *tracks; /* each after those that it needs */
    size_t track_count;
    Lag *lags;
    size_t lag_count;
    SeriesEnds ends; /* the rows that a backtest or a forecast predicts */
} Lags;

/* Whether the design, or a sibling, has a lag. */
bool design_looks_back(const Design *design);

/* Once the history is loaded: works out the lags of its design and that design's siblings. Each
 * part's executor then reads through a source that has them. */
taut_status lags_compute(Lags *lags);

/* Loads the history too, for a job that has no backtest and a design that looks back. A note says
 * so if the job's errors profit from actual targets. */
taut_status lags_supply(Job *job, const Design *design);

/* Adds the columns that loading reads to those that job_store_columns keeps, and with
 * `offsets` those of history_read_offsets. */
taut_status lags_request_columns(Job *job, const Design *design, bool offsets);

/* The values of some arithmetic on the target, for each position. With `filtered` they are NaN in
 * the rows that do not pass the design's condition. */
taut_status lags_read_target(const Lags *lags, const Expression *expression, bool filtered,
                             double **values);

/* The target's column, which the left side may transform; or else the left side itself. */
taut_status lags_read_target_column(const Lags *lags, bool filtered, double **values);

/* A request's lag, which must be there. */
Lag *lag_named(const Lags *lags, const char *label);

static inline double lag_target_distance(const Lag *lag) {
    return lag->reach.ticks + lag->track->target_distance;
}

/* How many ticks ahead a design can predict from known targets alone. It may be infinite. */
double design_known_ahead(const Lags *lags, const Design *design);

/* The position that a row's lag is taken from, or NO_POSITION. */
static inline size_t lag_source(const History *history, const Lag *lag, size_t series,
                                size_t position) {
    double tick = clock_move(&history->clock, history->ticks[position], lag->reach, -1);
    return history_find(history, series, position, tick);
}

/* The first position in the window of a moving mean, or NO_POSITION if the series is younger than
 * that. It is sought from `from` on. */
size_t window_start(const History *history, const Track *mean, size_t series, size_t position,
                    size_t from);

/* In lagged_source.c: has a part's executor supply these lags, in place of any that it did. */
taut_status lags_wrap_source(const Lags *lags, size_t part);
