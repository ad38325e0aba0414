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

/* Reads 2025-06-02, with an optional time, fraction of a second and offset. */
bool date_read_iso(Text text, Dd *seconds);

/* Writes 2025-06-02, or 2025-06-02T14:30:00 with any fraction when the time is not midnight. */
Text date_write_iso(double seconds, char out[DATE_CAPACITY]);
