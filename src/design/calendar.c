#include "design/calendar.h"

#include "table/date.h"

#include <stdlib.h>

const Calendar *calendar_of(Operation operation) {
    static const char *const weekdays[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    static const char *const numbers[] = {
        "0",  "1",  "2",  "3",  "4",  "5",  "6",  "7",  "8",  "9",  "10", "11", "12", "13",
        "14", "15", "16", "17", "18", "19", "20", "21", "22", "23", "24", "25", "26", "27",
        "28", "29", "30", "31", "32", "33", "34", "35", "36", "37", "38", "39", "40", "41",
        "42", "43", "44", "45", "46", "47", "48", "49", "50", "51", "52", "53"};
    static const Calendar month = {MONTH_NAMES, COUNT_OF(MONTH_NAMES), 1};
    static const Calendar weekday = {weekdays, COUNT_OF(weekdays), 1};
    static const Calendar hour = {numbers, 24, 0};
    static const Calendar week = {numbers + 1, 53, 1};
    static const Calendar quarter = {numbers + 1, 4, 1};
    switch (operation) {
    case OP_MONTH:
        return &month;
    case OP_WEEKDAY:
        return &weekday;
    case OP_HOUR:
        return &hour;
    case OP_WEEK:
        return &week;
    case OP_QUARTER:
        return &quarter;
    default:
        return NULL;
    }
}

taut_status calendar_value(const Calendar *calendar, const char *label, Dd *value,
                           taut_error *error) {
    for (size_t i = 0; i < calendar->count; i++) {
        *value = dd((double)i + calendar->first);
        if (strcmp(calendar->labels[i], label) == 0)
            return TAUT_OK;
    }
    return FAIL(error, TAUT_BAD_FORMULA, "\"%s\" is not one of the levels %s, %s, ... %s", label,
                calendar->labels[0], calendar->labels[1], calendar->labels[calendar->count - 1]);
}

struct KnownDay {
    int32_t day;
    int16_t year;
    int8_t month; /* 0 in an unused entry */
    int8_t day_of_month, weekday, week;
};

enum { KNOWN_DAYS = 4096 };

KnownDay *known_days_new(Arena *arena) {
    return NEW(arena, KnownDay, KNOWN_DAYS);
}

/* A week belongs to the year that its Thursday is in. */
static int iso_week(int32_t day, int weekday) {
    int64_t thursday = day - weekday + 3;
    int64_t new_year = 0;
    date_count_days(date_to_civil((double)thursday * SECONDS_PER_DAY).year, 1, 1, &new_year);
    return (int)(llabs(thursday - new_year) / 7 % 53 + 1);
}

static double date_part(KnownDay *days, Operation operation, double seconds) {
    const double furthest = 3e11; /* about 9,500 years, so that a year fits its field */
    if (!(fabs(seconds) < furthest))
        return NAN;
    int64_t whole = (int64_t)seconds - ((double)(int64_t)seconds > seconds);
    int32_t day = (int32_t)(whole / SECONDS_PER_DAY - (whole % SECONDS_PER_DAY < 0));
    int64_t hour = (whole - (int64_t)day * SECONDS_PER_DAY) / 3600;
    if (operation == OP_HOUR)
        return (double)hour;
    KnownDay *known = &days[(uint32_t)day % KNOWN_DAYS];
    if (known->day != day || !known->month) {
        CivilTime time = date_to_civil((double)whole);
        *known = (KnownDay){day,
                            (int16_t)time.year,
                            (int8_t)time.month,
                            (int8_t)time.day,
                            (int8_t)time.weekday,
                            (int8_t)iso_week(day, time.weekday)};
    }
    switch (operation) {
    case OP_YEAR:
        return known->year;
    case OP_QUARTER:
        return ceil(known->month / 3.0);
    case OP_MONTH:
        return known->month;
    case OP_WEEK:
        return known->week;
    case OP_DAY:
        return known->day_of_month;
    default:
        return known->weekday + 1;
    }
}

void calendar_take_parts(KnownDay *days, Operation operation, const double *seconds, size_t rows,
                         double *out) {
    for (size_t row = 0; row < rows; row++)
        out[row] = date_part(days, operation, seconds[row]);
}
