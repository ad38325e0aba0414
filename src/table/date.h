/* Dates and times, held as seconds since 1970-01-01 00:00 UTC in the proleptic Gregorian calendar.
 */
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

/* Days since 1970-01-01, or false if the calendar has no such day. */
bool date_count_days(int year, int month, int day, int64_t *days);

/* Reads all of `text` as a time of day, in seconds from midnight UTC: 14:30, 14:30:05.25, 2:30 PM
 * or 143005, any of which may end in Z, UTC, GMT or an offset such as +02:00. */
bool date_read_clock(Text text, Dd *seconds);

/* Reads 2025-06-02, with an optional time, fraction of a second and offset. */
bool date_read_iso(Text text, Dd *seconds);

/* Writes 2025-06-02, or 2025-06-02T14:30:00 with any fraction when the time is not midnight. */
Text date_write_iso(double seconds, char out[DATE_CAPACITY]);
