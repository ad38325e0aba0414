/* Dates as people write them. */
#pragma once

#include "base/ascii.h"
#include "base/dd.h"
#include "table/convention.h"

typedef enum {
    NOT_A_DATE,
    ISO_DATE,     /* 2025-01-31 */
    YEAR_FIRST,   /* 2025/1/31, or 20250131T143000 */
    MONTH_NAMED,  /* 31 Jan 2025, or January 31st, 2025 */
    WHOLE_MONTH,  /* 2025-01, 01/2025, Jan 2025 or Jan-25, which stand for the first day */
    PERIOD,       /* 2025Q1, Q1 2025, 2025M01 or 2025-W03, likewise */
    DAY_FIRST,    /* 31/01/2025 */
    MONTH_FIRST,  /* 1/31/25 */
    EITHER_FIRST, /* 01/02/2025 */
    AS_FORMATTED, /* by the user's strptime format */
    DATE_STYLES,
} DateStyle;

typedef struct {
    DateStyle style;
    Dd seconds;             /* for EITHER_FIRST, with the day first */
    Dd month_first_seconds; /* if the month can be first */
    int offset;             /* of the clock that it is written in, from UTC */
    /* Its first and last parts, if what is read as a two-digit year might be a day; or 0. */
    int first, last;
    bool season;       /* it might also be two years, as 2011-12 might */
    bool zone_unknown; /* it has a name such as IST, which stands for several */
    bool short_year;   /* it has two digits */
} WrittenDate;

/* Any of these may be followed by a time. With a `format`, which may be NULL, the only other styles
 * accepted are those that no format could contradict. */
WrittenDate date_examine(Text text, const char *format);

/* The same, with the convention's format and its hundred years. */
WrittenDate date_examine_as(Text text, const Convention *convention);

/* A date in an option or a formula: any form that needs no convention, or 20250131. Its seconds
 * are in UTC if it is `zoned`. */
bool date_read_literal(Text text, Dd *seconds, bool *zoned);

/* Yields false unless the number is a date of about our own time, or 9999-12-31. */
bool date_of_number(Dd number, DateNumbering numbering, Dd *seconds);

/* Refuses a format that is not understood, or that cannot make a date. */
taut_status date_format_check(const char *format, taut_error *error);

/* For date_examine. `text` is terminated. */
WrittenDate date_format_read(const char *text, const Convention *convention);

/* Two-digit years run from 1969 to 2068, as in POSIX, unless the convention says otherwise. */
enum { USUAL_FIRST_YEAR = 1969 };

static inline int year_of_two_digits(int digits, const Convention *convention) {
    int first = convention->first_year ? convention->first_year : USUAL_FIRST_YEAR;
    return first + (digits + 100 - first % 100) % 100;
}

static inline bool date_needs_order(DateStyle style) {
    return style == DAY_FIRST || style == MONTH_FIRST || style == EITHER_FIRST;
}

static inline DateStyle style_of_order(DateOrder order) {
    if (order == ORDER_UNKNOWN)
        return EITHER_FIRST;
    return order == ORDER_DAY_FIRST ? DAY_FIRST : MONTH_FIRST;
}

/* For `inspect`; NULL for ISO dates. */
const char *date_style_name(DateStyle style);
