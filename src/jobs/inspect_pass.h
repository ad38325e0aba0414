/* The pass behind `inspect`: what each column holds, in memory that does not grow with the rows. */
#pragma once

#include "scan/pass.h"

/* Of the rows that have both x and y. A long double has the range to square any double. */
typedef struct {
    int64_t count;
    long double mean_x, mean_y;
    long double xx, xy, yy; /* sums of products about the means */
} PairMoments;

enum { STRAY_CAPACITY = 48 };

/* The cells of a number column that are words, or infinite. */
typedef struct {
    int64_t count;
    char first[STRAY_CAPACITY];
    int64_t line; /* of the first; right only in a numbered scan */
} Strays;

typedef struct {
    int64_t missing;
    Strays strays;
    double least, greatest;
    PairMoments alone, with_target;
    int64_t *level_rows; /* by code */
    size_t level_capacity;
} ColumnTally;

/* A number column may be wanted as labels, so that words in it are counted and not refused. */
typedef struct {
    ColumnRequests requests;
    int target; /* a want, or NO_INDEX */
} InspectRequest;

typedef struct {
    ColumnTally *columns;
} InspectState;

extern const PassKind inspect_pass;
