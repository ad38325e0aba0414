#include "design/calendar.h"

#include "table/date.h"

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
