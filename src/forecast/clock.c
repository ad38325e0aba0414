#include "forecast/clock.h"

#include "table/date.h"

#include <stdlib.h>

enum { HOUR = 3600, WEEK = 7 * SECONDS_PER_DAY, MEAN_MONTH = 2629746 };

/* Decimal times such as 0.1 and 0.2 are not evenly spaced in binary. */
static double interval_of(KeyPair pair) {
    double interval = pair.later - pair.earlier;
    double unit = pow(10, floor(log10(interval)) - 7);
    return interval == floor(interval) ? interval : round(interval / unit) * unit;
}

static int compare_intervals(const void *first, const void *second) {
    const KeyPair *a = first;
    const KeyPair *b = second;
    return (a->later - a->earlier > b->later - b->earlier) -
           (a->later - a->earlier < b->later - b->earlier);
}

/* The clocks furthest ahead start a month 14 hours before UTC does. */
static CivilTime calendar_time(double key) {
    return date_to_civil(key + 14 * HOUR);
}

static double month_number(double key) {
    CivilTime time = calendar_time(key);
    return 12.0 * time.year + time.month;
}

static bool is_whole_months(KeyPair pair) {
    return calendar_time(pair.earlier).day == calendar_time(pair.later).day ||
           calendar_time(pair.earlier + SECONDS_PER_DAY).day ==
               calendar_time(pair.later + SECONDS_PER_DAY).day;
}

void clock_choose_step(Clock *clock, KeyPair *pairs, size_t count) {
    double step = clock->dated ? SECONDS_PER_DAY : 1;
    qsort(pairs, count, sizeof *pairs, compare_intervals);
    for (size_t i = 0, run = 0, longest = 0; i < count; i++) {
        run = i > 0 && interval_of(pairs[i]) == interval_of(pairs[i - 1]) ? run + 1 : 1;
        if (run > longest) {
            longest = run;
            step = interval_of(pairs[i]);
        }
    }
    clock->step = (TimeSpan){clock->dated ? IN_SECONDS : IN_STEPS, step};
    double months = round(step / MEAN_MONTH);
    size_t by_calendar = 0;
    for (size_t i = 0; clock->dated && months > 0 && i < count; i++)
        by_calendar += is_whole_months(pairs[i]);
    if (2 * by_calendar > count)
        clock->step = (TimeSpan){IN_MONTHS, months};
}

double clock_step_length(const Clock *clock) {
    return clock->step.length * (clock->step.unit == IN_MONTHS ? MEAN_MONTH : 1);
}

void clock_ticks(const Clock *clock, const double *keys, size_t count, double *ticks) {
    double step = clock->step.length;
    if (clock->step.unit == IN_MONTHS) {
        double first = month_number(clock->origin);
        for (size_t i = 0; i < count; i++)
            ticks[i] = (month_number(keys[i]) - first) / step;
        return;
    }
    /* Midnight moves by an hour when the clocks change. */
    double slack = TICK_ROUNDING + (clock->dated && step >= SECONDS_PER_DAY ? HOUR / step : 0);
    for (size_t i = 0; i < count; i++) {
        double tick = (keys[i] - clock->origin) / step;
        double whole = tick + 0x1.8p52 - 0x1.8p52; /* rint, without a call */
        ticks[i] = fabs(tick - whole) <= slack ? whole : tick;
    }
}

double clock_key_after(const Clock *clock, double key, size_t steps) {
    double length = clock->step.length * (double)steps;
    if (clock->step.unit == IN_MONTHS)
        return date_add_months(key, (int)length);
    if (clock->dated || length == floor(length))
        return key + length;
    /* To 15 digits, since 0.4 + 0.2 is 0.6000000000000001. */
    double scale = pow(10, fmin(14 - floor(log10(fabs(key) + length)), 22));
    return scale > 1 ? round((key + length) * scale) / scale : key + length;
}

bool clock_reach(const Clock *clock, TimeSpan span, Reach *reach) {
    TimeSpan step = clock->step;
    if (span.unit == IN_MONTHS && step.unit == IN_SECONDS) {
        *reach = (Reach){span.length * 28 * SECONDS_PER_DAY / step.length, (int)span.length};
        return fmod(SECONDS_PER_DAY, step.length) == 0;
    }
    double ticks = span.unit == IN_STEPS ? span.length : span.length / step.length;
    *reach = (Reach){round(ticks), 0};
    return (span.unit == IN_STEPS || span.unit == step.unit) && reach->ticks > 0 &&
           fabs(ticks - reach->ticks) < TICK_ROUNDING;
}

taut_status clock_require_reach(const Clock *clock, TimeSpan span, const char *what, Reach *reach,
                                taut_error *error) {
    if (clock_reach(clock, span, reach))
        return TAUT_OK;
    if (!clock->dated)
        return FAIL(error, TAUT_BAD_FORMULA,
                    "%s has a span of time, but the times are plain numbers\ngive a count of "
                    "steps, such as 1",
                    what);
    return FAIL(error, TAUT_BAD_FORMULA,
                "%s has a span that is no multiple of the step, which is %s\nthe step is the "
                "commonest interval between a series' times; write %s or %s, say",
                what, clock_spell(clock, 1).text, clock_spell(clock, 1).text,
                clock_spell(clock, 4).text);
}

double clock_move_by_months(const Clock *clock, double tick, int months) {
    double key = clock->origin + tick * clock->step.length;
    double moved = date_add_months(key, months);
    /* A month before 28 February is 28 January, where date_add_months would give the 31st. */
    int beyond = isfinite(moved) ? date_to_civil(moved).day - date_to_civil(key).day : 0;
    return tick + (moved - key - fmax(beyond, 0) * SECONDS_PER_DAY) / clock->step.length;
}

Grouped clock_spell(const Clock *clock, double steps) {
    double length = clock->step.length * steps;
    double unit = fmod(clock->step.length, WEEK) == 0  ? WEEK
                  : fmod(length, SECONDS_PER_DAY) == 0 ? SECONDS_PER_DAY
                                                       : HOUR;
    Grouped out;
    if (clock->step.unit == IN_SECONDS)
        print_to(out.text, sizeof out.text, "%.9g%s", length / unit,
                 unit == WEEK   ? "w"
                 : unit == HOUR ? "h"
                                : "d");
    else
        print_to(out.text, sizeof out.text, "%.9g%s", clock->dated ? length : steps,
                 clock->dated ? "m" : "");
    return out;
}
