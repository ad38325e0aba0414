/* The pass that describes the features of some test rows: where each number lies, and how often
 * each level occurs. Numbers are scaled as in its view. */
#pragma once

#include "design/layout.h"
#include "numeric/moments.h"
#include "scan/pass.h"

typedef struct {
    double least, greatest;
    Moments moments; /* weighted */
    int64_t outside; /* rows beyond the request's range */
    double excess;   /* the sum of the squares of how far they are beyond it */
} ValueProfile;

typedef struct {
    int64_t *rows; /* for each cell; later cells have none */
    size_t count;
} CellCounts;

typedef struct {
    Subset rows;
    bool *watched;      /* for each of the design's values */
    ValueRange *ranges; /* the same: in training */
    size_t value_count;
    size_t month_stride; /* `months` takes one row in so many; none if it is 0 */
} ProfileRequest;

enum { MONTH_COUNT = 12 };

typedef struct {
    int64_t rows;
    int64_t outside; /* in any value */
    ValueProfile *values;
    ValueRange *arguments; /* of each spline */
    CellCounts *groupings;
    Moments months[MONTH_COUNT]; /* of the target by the key's month, in test rows and others */
} Profile;

extern const PassKind profile_pass;
