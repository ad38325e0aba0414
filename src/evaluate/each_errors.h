/* The test errors of each level of --each. A task lists those of its rows, since it may meet a
 * million levels once each, and only the total has an entry for every level. */
#pragma once

#include "evaluate/result.h"

typedef struct {
    int32_t code;
    Errors errors;
} LevelErrors;

/* A zeroed one is empty. A task's are in the order of its rows, and a total's go by their codes. */
typedef struct {
    LevelErrors *items;
    size_t count, capacity;
} EachErrors;

taut_status each_errors_add(const PassContext *context, EachErrors *part, int32_t code,
                            const Errors *errors);
taut_status each_errors_merge(const PassContext *context, EachErrors *total,
                              const EachErrors *part);
void each_errors_transfer(Wire *wire, EachErrors *errors);

/* The levels that a result lists: those that were fitted or tested, in order. */
typedef struct EachTests {
    const Design *design; /* which has all their labels */
    int32_t *codes;
    taut_metrics *tests;
    size_t count;
} EachTests;

/* Fills in `each`, which has only its design, that of the test rows. The result has its model, if
 * any, and its scores. `scale` is the target's. */
taut_status each_errors_report(const Job *job, const EachErrors *errors, const taut_result *result,
                               double scale, EachTests *each);
