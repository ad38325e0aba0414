/* The pass that describes the features of some rows: where each number lies, and how often each
 * level occurs. Rows count equally, whatever their weights. */
#pragma once

#include "numeric/moments.h"
#include "scan/pass.h"

typedef struct {
    double least, greatest;
    Moments moments;
    int64_t outside; /* rows beyond the request's bounds */
} ValueProfile;

typedef struct {
    int64_t *rows; /* for each cell; later cells have none */
    size_t count;
} CellCounts;

typedef struct {
    Subset rows;
    bool *watched;        /* for each of the design's values */
    ValueProfile *bounds; /* the same, or NULL */
    size_t value_count;
} ProfileRequest;

typedef struct {
    int64_t rows;
    int64_t outside; /* in any value */
    ValueProfile *values;
    CellCounts *groupings;
} Profile;

extern const PassKind profile_pass;
