/* Dates and times, held as seconds since 1970-01-01 UTC in the proleptic Gregorian calendar. */
#pragma once

#include "base/dd.h"
#include "base/text.h"

enum { SECONDS_PER_DAY = 86400, DATE_CAPACITY = 40 };

typedef struct {
    int year;
    int month;   /* 1 to 12 */
    int day;     /* 1 to 31 */
    int weekday; /* 0 is Monday */
    int hour;
} CivilTime;

CivilTime date_to_civil(double seconds);

/* "Jan" to "Dec", from index 0. */
extern const char *const MONTH_NAMES[12];

/* The calendar arithmetic counts years from March, so that a leap day is a year's last, and in eras
 * of 400 years, after which the calendar repeats. */
enum { DAYS_PER_ERA = 146097, DAYS_BEFORE_1970 = 719468 /* from 0000-03-01 */ };

/* Days since 1970-01-01 for a year from 0 to 9999, or false if the calendar has no such day. */
static inline bool date_count_days(int year, int month, int day, int64_t *days) {
    static const uint8_t lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint16_t from_march[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > lengths[month - 1])
        return false;
    if (month * 100 + day == 229 && (year % 4 != 0 || (year % 100 == 0 && year % 400 != 0)))
        return false;
    unsigned years = (unsigned)(year + 400 - (month <= 2));
    unsigned before = years * 365 + years / 4 - years / 100 + years / 400 + from_march[month - 1];
    *days = (int64_t)before + day - 1 - DAYS_PER_ERA - DAYS_BEFORE_1970;
    return true;
}

/* 0 is Monday. */
int date_weekday(int64_t days);

/* The same count for a weekday of an ISO 8601 week, or false if the year has no such week. */
bool date_count_iso_week(int year, int week, int weekday, int64_t *days);

/* The same time and day of the month so many months on, or that month's last day if it is shorter.
 * A month's last day stays the last. */
double date_add_months(double seconds, int months);

/* Yields false, and changes nothing, if the day is above 12. */
bool date_swap_day_and_month(Dd *seconds);

/* Reads all of `text` as a time of day, in seconds from midnight UTC: 14:30, 14:30:05.25, 2:30 PM
 * or 143005, any of which may end in Z, UTC, GMT or an offset such as +02:00. Adding
 * `offset` gives the time as it is written. */
bool date_read_clock(Text text, Dd *seconds, int *offset);

/* Reads 2025-06-02, with an optional time, fraction of a second and offset. */
bool date_read_iso_with_offset(Text text, Dd *seconds, int *offset);

static inline bool date_read_iso(Text text, Dd *seconds) {
    int offset = 0;
    return date_read_iso_with_offset(text, seconds, &offset);
}

/* Reads all of `text` as an offset: +02:00, UTC, or nothing. */
bool date_read_offset(Text text, int *offset);

/* From UTC to the clock that is `offset` seconds ahead of it. */
static inline Dd date_to_local(Dd seconds, double offset) {
    return offset == 0 ? seconds : dd_add(seconds, dd(offset));
}

/* Writes 2025-06-02, or 2025-06-02T14:30:00 with any fraction when the time is not midnight. */
Text date_write_iso(double seconds, char out[DATE_CAPACITY]);
