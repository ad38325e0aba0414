/* How a scan is shared out. A task is a run of units, with a set of states of its own. */
#pragma once

#include "base/team.h"
#include "scan/combine.h"

typedef struct {
    size_t tasks; /* never depends on the threads, so neither do the bits of a result */
    size_t most_in_flight;
    size_t threads;
} TaskPlan;

/* The scan is bound. */
TaskPlan plan_tasks(const CombinedScan *scan, const Team *team);
