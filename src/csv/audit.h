/* Tells summaries from data, going once down a table.
 *
 * A row is a summary if its numbers are a statistic of the rows since the last summary, of those
 * up to the next, or of all, and chance does not explain that. The plainer its label, the fewer
 * digits need agree. A label that mostly fails to add up is a level, and all its rows are data. */
#pragma once

#include "csv/rows.h"
#include "csv/scope.h"

typedef struct {
    Gap gap;
    int64_t line;
    Statistic statistic;
    bool blank;     /* a column of words has none here */
    bool in_filter; /* the user's filter names its label */
} RowFacts;

typedef struct Audit Audit;

/* Yields NULL without memory. Later failures to allocate stay with the arena. */
Audit *audit_new(Arena *arena, size_t columns);

/* `values` has a number or NaN for each column. */
void audit_add(Audit *audit, const RowFacts *row, const double *values);

typedef struct {
    RowFacts *summaries; /* in order */
    size_t count;

    /* A lone total at either end that does not add up; or else the line is 0. */
    RowFacts wrong;
    size_t column;
    double stated, sum;
} Verdict;

Verdict audit_end(Audit *audit);
