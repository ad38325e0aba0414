/* The statistics of some rows, and how well another row agrees with them. Evidence is counted in
 * digits: an agreement that chance gives once in 10^d rows is worth d. Below 0 there is none. */
#pragma once

#include "base/text.h"

#include <math.h>

enum { MOST_AUDITED = 32 }; /* columns */

/* What a row's label says that it holds. */
typedef enum {
    NO_STATISTIC,
    TOTAL,
    PERHAPS_TOTAL, /* North Total, Total Wine, All */
    MEAN,
    MEDIAN,
    DEVIATION,
    MINIMUM,
    MAXIMUM,
    COUNT,
    OTHER_STATISTIC, /* which only its neighbours can vouch for */
    STATISTICS,
} Statistic;

Statistic statistic_of_label(Text label);

static inline bool is_sum(Statistic statistic) {
    return statistic <= PERHAPS_TOTAL;
}

typedef struct {
    double count, sum, squares, least, greatest;
    bool fractions;
} ColumnSums;

/* Some rows of data. */
typedef struct {
    ColumnSums columns[MOST_AUDITED];
} Scope;

static inline bool is_outside(const ColumnSums *sums, double value) {
    return !isnan(value) && (sums->count == 0 || value < sums->least || value > sums->greatest);
}

/* `values` has a number or NaN for each of `width` columns. */
void scope_add(Scope *scope, const double *values, size_t width);
void scope_merge(Scope *scope, const Scope *more, size_t width);

/* Whether some value lies outside its column's range. */
bool scope_excludes(const Scope *scope, const double *values, size_t width);

/* The evidence that one value, or a whole row, is that statistic. A row without a label can only be
 * sums. Where subtotals are `expected`, one may stand for a single row. */
double sums_agree(const ColumnSums *sums, double value, Statistic statistic);
double scope_weigh(const Scope *scope, const double *values, size_t width, Statistic statistic,
                   bool expected);
