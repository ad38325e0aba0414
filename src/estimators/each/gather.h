/* The pass that gathers each level's sums.
 *
 * In a table that is sorted by date, a task meets many levels once each, and their sums would be
 * larger than their rows. So a task copies its rows, and sums them only if its levels are few.
 * Otherwise merging adds the rows themselves to the total's sums. */
#pragma once

#include "estimators/each/level_sums.h"
#include "scan/kept_rows.h"

typedef struct {
    Layout layout;
    Subset rows;
    bool precise; /* the sums are precise anyway if the scan has low words */
    bool *wanted; /* for each code; NULL for all */
    size_t wanted_count;
} GatherRequest;

typedef struct {
    bool precise;
    KeptBatches kept;

    LevelSums **levels; /* in the order of their first rows */
    size_t count, capacity;
    LevelSums **by_code;
    size_t code_capacity;
    LevelSums *spare; /* scratch */
} Gathered;

extern const PassKind gather_pass;
