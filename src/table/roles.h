/* Numbers that measure nothing: dates, years, row counters and codes. Values alone cannot show
 * that, nor can a name, so each rule asks both. */
#pragma once

#include "base/dd.h"
#include "table/schema.h"

/* What a column's first numbers are like. */
typedef struct {
    int count;
    int rises, steps;                /* from one to the next: by any amount, and by 1 */
    int dates[NUMBERED_SECONDS + 1]; /* that could be dates, in each numbering */
    double least, greatest, latest;
    bool fractions;
} NumberTally;

void tally_add(NumberTally *tally, double value);

/* Fractions of some size are measurements, whatever follows, unless they may be dates. */
static inline bool tally_is_settled(const NumberTally *tally) {
    return tally->fractions && tally->greatest > 2 && tally->count >= 16 &&
           !tally->dates[NUMBERED_DAYS] && !tally->dates[NUMBERED_SECONDS];
}

/* For a column of numbers that has its name and any unit. Makes it a date column if the numbers
 * stand for dates. Otherwise sets counts_rows, holds_codes, holds_years and whether they are small.
 */
void column_find_role(ColumnInfo *column, const NumberTally *tally);
