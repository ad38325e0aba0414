/* Each allocation fails in turn, and every call must give its usual answer or TAUT_NO_MEMORY. Under
 * AddressSanitizer, a leak fails the test too. */
#pragma once

#include "faults/jobs.h"

typedef struct {
    taut_status (*run)(void *context, Digest *digest, taut_error *error);
    void (*reset)(void *context); /* optional; runs before each attempt, undisturbed */
    void *context;
    bool lasting; /* later allocations fail too */
    int skip; /* allocations between those that are tried, unless TAUT_EVERY_ALLOCATION is set */
} Action;

void fail_each_allocation(Action action);
