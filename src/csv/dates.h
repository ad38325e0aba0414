/* Dates as people write them. */
#pragma once

#include "base/dd.h"
#include "csv/cell.h"

typedef enum {
    NOT_A_DATE,
    ISO_DATE,     /* 2025-01-31 */
    YEAR_FIRST,   /* 2025/1/31 */
    MONTH_NAMED,  /* 31 Jan 2025, or January 31st, 2025 */
    WHOLE_MONTH,  /* 2025-01, 01/2025, Jan 2025 or Jan-25, which stand for the first day */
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
    bool season; /* it might also be two years, as 2011-12 might */
} WrittenDate;

/* Any of these may be followed by a time. With a `format`, which may be NULL, the only other styles
 * accepted are those that no format could contradict. */
WrittenDate date_examine(Text text, const char *format);

static inline bool date_needs_order(DateStyle style) {
    return style == DAY_FIRST || style == MONTH_FIRST || style == EITHER_FIRST;
}

/* For `inspect`; NULL for ISO dates. */
const char *date_style_name(DateStyle style);
