/* Finds codes for a missing value, such as -200 or 9999, that are being read as numbers. */
#pragma once

#include "kernels/summary.h"
#include "table/source.h"

enum { TAIL_DEPTH = 3 };

/* The outermost distinct values at one end of a column, negated at the low end. */
typedef struct {
    double values[TAIL_DEPTH]; /* from the outside inwards */
    size_t depth;
    double repeats; /* of the first; counted only if it is written like a code */
} Tail;

/* A zeroed one is empty. */
typedef struct {
    Tail low, high;
} Tails;

/* Adds up to a batch of values, which are finite or NaN, except those whose weight is 0. `weights`
 * may be NULL. `spread` is that of the values which count. */
void tails_add(Tails *tails, const double *values, const double *weights, size_t count,
               Spread spread);
void tails_merge(Tails *total, const Tails *part);

/* One note for each code. There are tails for each of `columns`, which are those of `source`. */
void note_sentinels(const taut_source *source, const ColumnRequest *columns, const Tails *tails,
                    size_t count, Notes *notes);
