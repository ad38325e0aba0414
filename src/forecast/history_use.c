/* Finding and naming things in a history that is loaded. */
#include "forecast/history.h"

#include "base/long_array.h"
#include "table/date.h"

size_t first_not_below(const double *values, size_t from, size_t end, double least) {
    while (from < end) {
        size_t middle = from + (end - from) / 2;
        if (values[middle] < least)
            from = middle + 1;
        else
            end = middle;
    }
    return from;
}

size_t history_search(const History *history, size_t from, size_t end, double tick) {
    return first_not_below(history->ticks, from, end, tick - TICK_ROUNDING);
}

taut_status series_ends_new(const History *history, size_t *first, SeriesEnds *ends) {
    Arena *arena = history->job->scratch;
    *ends = (SeriesEnds){first, NEW_RAW(arena, size_t, history->series_count), 0};
    TRY(arena_check(arena, history->job->error));
    for (size_t s = 0; s < history->series_count; s++) {
        ends->offsets[s] = ends->count;
        ends->count += history->starts[s + 1] - first[s];
    }
    return TAUT_OK;
}

double mean_of_known(const double *values, size_t from, size_t end) {
    double sum = 0;
    double count = 0;
    for (size_t i = from; i < end; i++) {
        sum += isfinite(values[i]) ? values[i] : 0;
        count += isfinite(values[i]) ? 1 : 0;
    }
    return count > 0 ? sum / count : NAN;
}

double *history_blanks(const History *history, size_t count) {
    double *values = NEW_LONG(history->job->scratch, double, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = NAN;
    return values;
}

const char *history_series_name(const History *history, size_t series) {
    const Design *design = history->design;
    Buffer name = {.arena = history->job->scratch};
    for (size_t c = 0; c < design->series_count; c++)
        buffer_print(&name, "%s%s = \"%s\"", c ? " with " : "",
                     design->spec.schema.columns[design->series[c]].name,
                     history->labels[series * design->series_count + c]);
    return design->series_count ? buffer_string(&name) : "the table";
}

const char *history_write_time(const History *history, double key, double offset, Arena *arena) {
    char text[DATE_CAPACITY + DECIMAL_CAPACITY];
    Text written = history->clock.dated ? date_write_iso(key + offset, text)
                                        : level_label_of_number(dd(key), text);
    int minutes = (int)fabs(offset) / 60;
    bool has_hour = memchr(written.bytes, ':', written.length) != NULL;
    const char *name =
        minutes && has_hour
            ? arena_print(arena, "%.*s%c%02d:%02d", (int)written.length, written.bytes,
                          offset < 0 ? '-' : '+', minutes / 60, minutes % 60)
            : arena_text(arena, written);
    return name ? name : "";
}

const char *history_time_name(const History *history, double key) {
    return history_write_time(history, key, 0, history->job->scratch);
}
