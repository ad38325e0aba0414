/* The rows that --horizon alone asks for. */
#include "base/long_array.h"
#include "forecast/backtest.h"
#include "forecast/future.h"
#include "table/date.h"

#include <limits.h>

enum { MOST_NEW_ROWS = 100000000 };

static size_t steps_after(const History *history, size_t series, Reach horizon) {
    if (history->starts[series] == history->starts[series + 1])
        return 0;
    double origin = history->ticks[history->starts[series + 1] - 1] + 1;
    return (size_t)fmin(round(clock_move(&history->clock, origin, horizon, 1) - origin),
                        MOST_NEW_ROWS + 1);
}

/* A series' clock is taken to stay as far from UTC as it last was. */
typedef struct {
    double *keys, *local_keys;
    int32_t *series;
} NewRows;

static unsigned weekday_bit(double seconds) {
    double days = floor(seconds / SECONDS_PER_DAY);
    return 1U << (unsigned)(days - 7 * floor(days / 7));
}

/* A table of working days gets no weekends. It takes some weeks of daily rows to show that. */
static unsigned open_weekdays(const History *history, const float *offsets) {
    enum { EVERY_DAY = 0x7f, ENOUGH_DAYS = 28 };
    double step = clock_step_length(&history->clock);
    unsigned seen = 0;
    double first = INFINITY;
    double last = -INFINITY;
    for (size_t p = 0; history->clock.dated && p < history->count && seen != EVERY_DAY; p++) {
        seen |= weekday_bit(history->keys[p] + offsets[p]);
        first = fmin(first, history->keys[p]);
        last = fmax(last, history->keys[p]);
    }
    bool shown = step <= SECONDS_PER_DAY && last - first >= ENOUGH_DAYS * SECONDS_PER_DAY;
    return shown ? seen : UINT_MAX;
}

static int describe_local_keys(void *keys, taut_array *local) {
    *local = (taut_array){.data = keys, .element = TAUT_FLOAT64, .ticks_per_day = SECONDS_PER_DAY};
    return 0;
}

static taut_status describe_columns(const History *history, NewRows rows, taut_array **arrays) {
    const Design *design = history->design;
    const Job *job = history->job;
    size_t width = design->series_count;
    *arrays = NEW(job->scratch, taut_array, 1 + width);
    const char **labels = NEW(job->scratch, const char *, width * history->series_count);
    TRY(arena_check(job->scratch, job->error));
    **arrays = (taut_array){design->spec.time, rows.keys, TAUT_FLOAT64,
                            .ticks_per_day = history->clock.dated ? SECONDS_PER_DAY : 0,
                            .local = {describe_local_keys, rows.local_keys}};
    for (size_t c = 0; c < width; c++, labels += history->series_count) {
        for (size_t s = 0; s < history->series_count; s++)
            labels[s] = history->labels[s * width + c];
        (*arrays)[1 + c] =
            (taut_array){design->spec.schema.columns[design->series[c]].name, rows.series,
                         TAUT_INT32, .labels = labels, .label_count = history->series_count};
    }
    return TAUT_OK;
}

/* The position to count on from. A last time of 30 April would pass for a month's end, but after 30
 * March it is the 30th. */
static size_t anchor_of(const History *history, const float *offsets, size_t series) {
    size_t last = history->starts[series + 1] - 1;
    if (history->clock.step.unit != IN_MONTHS || last == history->starts[series] ||
        history->ticks[last] - history->ticks[last - 1] != 1)
        return last;
    double key = history->keys[last] + offsets[last];
    bool ends_month = date_to_civil(key + SECONDS_PER_DAY).day == 1;
    int day_before = date_to_civil(history->keys[last - 1] + offsets[last - 1]).day;
    return ends_month && day_before >= date_to_civil(key).day ? last - 1 : last;
}

/* Returns how many there are. */
static size_t fill_rows(const History *history, const float *offsets, Reach horizon, NewRows rows) {
    unsigned open = open_weekdays(history, offsets);
    size_t row = 0;
    for (size_t s = 0; s < history->series_count; s++) {
        size_t last = history->starts[s + 1] - 1;
        size_t steps = steps_after(history, s, horizon);
        size_t from = steps > 0 ? anchor_of(history, offsets, s) : last;
        for (size_t step = 1; step <= steps; step++) {
            rows.local_keys[row] = clock_key_after(
                &history->clock, history->keys[from] + offsets[from], step + last - from);
            rows.keys[row] = rows.local_keys[row] - offsets[last];
            rows.series[row] = (int32_t)s;
            row += open == UINT_MAX || open & weekday_bit(rows.local_keys[row]);
        }
    }
    return row;
}

taut_status future_add_new_times(Future *future) {
    History *history = &future->lags.history;
    const Job *job = history->job;
    Reach horizon;
    TRY(reach_of_option(history, "--horizon", job->options.horizon, &horizon));
    size_t most = 0;
    for (size_t s = 0; s < history->series_count; s++)
        most += steps_after(history, s, horizon);
    if (most > MOST_NEW_ROWS)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "--horizon %s asks for more than %s forecasts, in steps of %s\nshorten it",
                    job->options.horizon, grouped(MOST_NEW_ROWS).text,
                    clock_spell(&history->clock, 1).text);
    float *offsets = NULL;
    TRY(history_read_offsets(history, &offsets));
    NewRows rows = {NEW_LONG(job->scratch, double, most), NEW_LONG(job->scratch, double, most),
                    NEW_LONG(job->scratch, int32_t, most)};
    TRY(arena_check(job->scratch, job->error));
    taut_array *arrays = NULL;
    TRY(describe_columns(history, rows, &arrays));
    TRY(taut_source_from_arrays(arrays, 1 + history->design->series_count,
                                fill_rows(history, offsets, horizon, rows),
                                &future->executor.source, job->error));
    TRY(job_adopt_source(job, future->executor.source));
    return history_extend(history, &future->executor, rows.keys, rows.series);
}
