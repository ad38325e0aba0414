/* The pass behind `inspect`: what each column holds, in memory that does not grow with the rows. */
#pragma once

#include "checks/sentinel.h"
#include "numeric/moments.h"
#include "scan/pass.h"

/* Of values that were divided by 2^exponent, so that their squares stay in a double's range. */
typedef struct {
    Moments moments;
    int exponent;
} ScaledMoments;

/* Of the rows that have both x and y. A zeroed one is empty. */
typedef struct {
    ScaledMoments x, y;
    double products; /* their sum about the means, on both scales */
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
    Tails tails;
    ScaledMoments alone;
    PairMoments with_target;
    int64_t *level_rows; /* by code */
    size_t level_capacity;
} ColumnTally;

/* A number column may be requested as labels, so that words in it are counted and not refused. */
typedef struct {
    ColumnRequests requests;
    int target; /* one of those, or NO_INDEX */
    bool numbered;
} InspectRequest;

typedef struct {
    ColumnTally *columns;
} InspectState;

extern const PassKind inspect_pass;
