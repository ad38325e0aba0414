/* How a scan is shared out. A task is a run of units, with a set of states of its own. */
#pragma once

#include "scan/pass.h"

typedef struct {
    size_t tasks; /* never depends on the threads, so neither do the bits of a result */
    size_t most_in_flight;
    size_t threads;
} TaskPlan;

/* `threads` is as in taut_options. */
TaskPlan plan_tasks(const Scan *scan, const taut_source *source, int threads);
