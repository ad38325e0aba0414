#include "report/scale.h"

#include "base/arena.h"
#include "table/date.h"

#include <float.h>

/* A logarithmic scale holds exponents, and its ticks hold values. */
static double along(const Scale *scale, double value) {
    return scale->kind == SCALE_POWERS ? log10(value) : value;
}

void scale_include(Scale *scale, double value) {
    /* Within this, spans and margins cannot overflow. */
    const double limit = DBL_MAX / 4;
    double place = along(scale, value);
    if (!isfinite(place))
        return;
    place = fmax(-limit, fmin(limit, place));
    scale->least = scale->has_data && scale->least < place ? scale->least : place;
    scale->greatest = scale->has_data && scale->greatest > place ? scale->greatest : place;
    scale->has_data = true;
}

void scale_pad(Scale *scale) {
    double size = fmax(fabs(scale->least), fabs(scale->greatest));
    double margin = fmax(0.04 * (scale->greatest - scale->least), fmax(1e-13 * size, 1e-300));
    if (scale->least == scale->greatest)
        margin = scale->kind == SCALE_DATES ? SECONDS_PER_DAY : (size > 0 ? size / 10 : 1);
    /* Bars and errors stand on their zero. */
    if (scale->least != 0 || scale->greatest == 0 || scale->kind == SCALE_POWERS)
        scale->least -= margin;
    scale->greatest += margin;
}

double scale_pixel(const Scale *scale, double value) {
    double share = (along(scale, value) - scale->least) / (scale->greatest - scale->least);
    return scale->from + (scale->to - scale->from) * (share > 0 ? fmin(share, 1) : 0);
}

double round_step(double size) {
    double power = pow(10, floor(log10(size)));
    double leading = size / power;
    if (leading <= 2)
        return power * (leading <= 1 ? 1 : 2);
    return power * (leading <= 5 ? 5 : 10);
}

static void add_tick(Scale *scale, double value, Figure label) {
    double place = along(scale, value);
    if (scale->tick_count < MOST_TICKS && place >= scale->least && place <= scale->greatest)
        scale->ticks[scale->tick_count++] = (Tick){value, label};
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static Figure number_label(const Scale *scale, double value, double step) {
    double size = fmax(fabs(scale->least), fabs(scale->greatest));
    /* Years are not written 2,010. */
    if (step >= 1 && size < 1e4)
        return figure_key(value + 0.0, false);
    if (step >= 1e6 && size < 1e12 && value != 0) {
        Figure label;
        bool billions = step >= 1e9;
        print_to(label.text, sizeof label.text, "%.0f%s", value / (billions ? 1e9 : 1e6),
                 billions ? "bn" : "M");
        return label;
    }
    return value == 0 ? (Figure){"0"} : figure_at(value, place_of(step, 1));
}

static void tick_numbers(Scale *scale, double least_step) {
    double step = round_step(scale->kind == SCALE_NUMBERS || scale->kind == SCALE_DATES
                                 ? least_step
                                 : fmax(least_step, 1));
    for (int i = 0; i < MOST_TICKS; i++) {
        double value = (ceil(scale->least / step) + i) * step;
        if (scale->kind == SCALE_POWERS)
            add_tick(scale, pow(10, value), figure(pow(10, value), 1));
        else
            add_tick(scale, value, number_label(scale, value, step));
    }
}

/* ---- Dates ---------------------------------------------------------------------------------- */

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = SECONDS_PER_DAY,
    MONTH = 2629746,
    FIRST_MONDAY = 4 * DAY
};

/* The first tick and each midnight carry the date. */
static Figure clock_label(const Scale *scale, double seconds, int step) {
    CivilTime civil = date_to_civil(seconds);
    int clock = (int)(seconds - DAY * floor(seconds / DAY));
    bool first = scale->tick_count == 0;
    Figure day = {""};
    Figure time = {""};
    if (first || clock == 0)
        print_to(day.text, sizeof day.text, first && step >= DAY ? "%d %s %d" : "%d %s", civil.day,
                 MONTH_NAMES[civil.month - 1], civil.year);
    if (clock != 0)
        print_to(time.text, sizeof time.text, step < MINUTE ? "%02d:%02d:%02d" : "%02d:%02d",
                 civil.hour, clock / MINUTE % 60, clock % 60);
    Figure label;
    print_to(label.text, sizeof label.text, "%s%s%s", day.text,
             day.text[0] && time.text[0] ? " " : "", time.text);
    return label;
}

static void tick_months(Scale *scale, int step) {
    CivilTime start = date_to_civil(scale->least);
    int month = (start.year * 12 + start.month - 1) / step * step;
    for (int i = 0; i <= MOST_TICKS; i++, month += step) {
        int64_t days = 0;
        if (month < 0 || !date_count_days(month / 12, month % 12 + 1, 1, &days))
            continue;
        Figure label;
        if (step >= 12)
            print_to(label.text, sizeof label.text, "%d", month / 12);
        else
            print_to(label.text, sizeof label.text, "%s %d", MONTH_NAMES[month % 12], month / 12);
        add_tick(scale, (double)days * DAY, label);
    }
}

static void tick_dates(Scale *scale, double least_step) {
    static const int steps[] = {1,       2,          5,          15,          30,
                                MINUTE,  2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE,
                                HOUR,    3 * HOUR,   6 * HOUR,   12 * HOUR,   DAY,
                                2 * DAY, 7 * DAY,    14 * DAY};
    static const int months[] = {1, 2, 3, 4, 6};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i] < least_step)
            continue;
        for (int k = 0; k < MOST_TICKS; k++) {
            double seconds =
                (ceil((scale->least - FIRST_MONDAY) / steps[i]) + k) * steps[i] + FIRST_MONDAY;
            add_tick(scale, seconds, clock_label(scale, seconds, steps[i]));
        }
        return;
    }
    size_t i = 0;
    while (i < COUNT_OF(months) && months[i] * MONTH < least_step)
        i++;
    tick_months(scale, i < COUNT_OF(months)
                           ? months[i]
                           : 12 * (int)round_step(fmax(1, least_step / MONTH / 12)));
}

void scale_choose_ticks(Scale *scale, size_t most) {
    const double latest_date = 1e12;
    bool dates = scale->kind == SCALE_DATES && fmax(-scale->least, scale->greatest) < latest_date;
    scale->tick_count = 0;
    for (size_t room = most ? most : 1; scale->tick_count < 2 && room <= most + 4; room++) {
        scale->tick_count = 0;
        (dates ? tick_dates : tick_numbers)(scale, (scale->greatest - scale->least) / (double)room);
    }
}
