/* A table's rows in order of series and then of time. A row's place in that order is its position.
 * The rows stay where they are: only what forecasting needs of them is held, by position. */
#pragma once

#include "forecast/clock.h"
#include "model/job.h"

#define NO_POSITION UINT32_MAX

/* The job's table and, for a forecast, the future's. Rows are numbered through both. */
enum { MOST_PARTS = 2 };

/* Set the first four fields and leave the rest zeroed. */
typedef struct {
    Job *job;
    const Design *design; /* names the time and the series */
    Executor *parts[MOST_PARTS];
    bool filtered; /* it has only the rows that pass the design's condition */

    size_t part_starts[MOST_PARTS + 1];
    Clock clock;

    /* For each row. One that lacks its time or its series has no position. */
    uint32_t *positions;
    uint32_t *series;
    bool *to_come; /* NULL, or for the first part's rows: as in Batch */

    /* For each position */
    size_t count;
    double *keys, *ticks;

    size_t series_count; /* in the order of their labels */
    size_t *starts;      /* of each series' positions, and the end of the last */
    const char **labels; /* for each series: one for each of the design's series columns */
} History;

/* The columns that loading reads, for the job's column store. */
taut_status history_columns(const Job *job, const Design *design, ColumnRequests *columns);

/* Fails with TAUT_BAD_DATA, and sets `repeats`, if a series has two rows for one time. */
taut_status history_load(History *history, bool *repeats);

/* Gives a history of one part its second, whose rows are in order, and later than all the others
 * of their series. */
taut_status history_extend(History *history, Executor *part, const double *keys,
                           const int32_t *series);

/* Among ascending values, from `from` on; at most `end`. */
size_t first_not_below(const double *values, size_t from, size_t end, double least);

/* The first position from `from` on whose tick is not below `tick`; at most `end`. */
size_t history_search(const History *history, size_t from, size_t end, double tick);

/* The position of a series' row at `tick`, or NO_POSITION. `position` is a later one of its rows.
 */
static inline size_t history_find(const History *history, size_t series, size_t position,
                                  double tick) {
    size_t start = history->starts[series];
    /* That is where it is if the series has no gaps. */
    double back = history->ticks[position] - tick + 0.5;
    size_t found = back < (double)(position - start + 1) ? position - (size_t)back : start;
    if (fabs(history->ticks[found] - tick) < TICK_ROUNDING)
        return found;
    found = history_search(history, start, position, tick);
    return fabs(history->ticks[found] - tick) < TICK_ROUNDING ? found : NO_POSITION;
}

/* The series' last positions, numbered in a row, for arrays that need no others. */
typedef struct {
    size_t *first;   /* for each series: the first of them */
    size_t *offsets; /* for each series: that one's number */
    size_t count;
} SeriesEnds;

/* From `first`, which it keeps. */
taut_status series_ends_new(const History *history, size_t *first, SeriesEnds *ends);

static inline size_t end_index(const SeriesEnds *ends, size_t series, size_t position) {
    return ends->offsets[series] + position - ends->first[series];
}

/* The number of a row among them, or NO_POSITION. */
static inline size_t end_index_of_row(const History *history, const SeriesEnds *ends, size_t row) {
    size_t position = history->positions[row];
    size_t series = history->series[row];
    return position != NO_POSITION && position >= ends->first[series]
               ? end_index(ends, series, position)
               : NO_POSITION;
}

/* Of the finite values from `from` up to `end`; NaN if there is none. */
double mean_of_known(const double *values, size_t from, size_t end);

/* `count` NaNs in the job's scratch memory, or NULL. */
double *history_blanks(const History *history, size_t count);

/* `Store = "7"`, or "the table" for a single series; and `2025-06-02`. For messages. */
const char *history_series_name(const History *history, size_t series);
const char *history_time_name(const History *history, double key);

/* The latter in any arena, and on a clock that is so many seconds ahead of UTC. */
const char *history_write_time(const History *history, double key, double offset, Arena *arena);

/* ---- Reading the rows ----------------------------------------------------------------------- */

typedef struct {
    size_t first_row, count;
    const Column *columns;
    const Numbers *slots; /* of the program, if there is one */
} RowsRead;

typedef struct {
    ColumnRequests columns;
    const Program *program; /* optional: to be run, and its requests are the columns */
    /* On any thread. A row is given once, so it can write that row's entries of an array. */
    void (*take)(const void *context, const RowsRead *rows);
    const void *context;
} Reading;

taut_status history_read_part(const History *history, size_t part, Reading reading);
taut_status history_read(const History *history, Reading reading);

/* A program over the design's columns, of the rows as they are. */
taut_status history_program(const History *history, Program *program);

/* Adds the design's condition to it, if there is one. Otherwise `slot` is NO_INDEX. */
taut_status history_condition(const History *history, Program *program, int *slot);

/* The time column as its own clock shows it. */
ColumnRequest history_local_request(const Design *design);

/* For each position: how many seconds that clock is ahead of UTC. */
taut_status history_read_offsets(const History *history, float **offsets);
