/* The one way to run work on threads. It obeys the caller's thread count, reports progress on the
 * caller's own thread, and lets the caller cancel. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

/* Set the first two fields and leave the rest zeroed. */
typedef struct {
    const taut_options *options; /* threads and progress */
    int pass;                    /* as progress numbers it */

    double share; /* the most that has been reported as done */
    atomic_bool cancelled;
    atomic_bool stopping; /* the tasks in hand are no longer needed */
} Team;

/* Worker 0 is the calling thread. */
typedef void TaskFunction(const void *context, size_t task, size_t worker);

typedef struct {
    TaskFunction *run;
    const void *context;
    size_t count;
    size_t workers; /* the most threads to use; 0 for work too short even to be cancelled */
} Tasks;

/* How many threads the options allow. By default, the CPUs that this process may use, by its
 * affinity and by its container's quota. */
size_t team_size(const Team *team);

/* How many threads so many multiplications are worth. It is 0 if `team` is NULL. */
size_t team_workers(const Team *team, double products);

/* Runs tasks that do not depend on each other, starting with the first. Once the team is cancelled
 * tasks are skipped, so what they should have made means nothing until team_check has passed. */
void team_run(Team *team, Tasks tasks);

enum { MOST_UNFINISHED = 512 };

/* What to do with each task once it has run: one at a time, in order, on any worker. */
typedef struct {
    bool (*finish)(const void *context, size_t task, size_t worker); /* false ends the work */
    /* A task starts only when the one so many before it is finished, and can reuse its memory. */
    size_t most_unfinished;
} InOrder;

void team_run_in_order(Team *team, Tasks tasks, InOrder order);

/* For a long task to call now and then, with the share of the pass that is done if it knows. False
 * means that it should give up. Between runs, call it as worker 0. */
bool team_carry_on(Team *team, size_t worker, double share);

static inline bool team_is_cancelled(Team *team) {
    return team && team->cancelled;
}

static inline taut_status team_check(Team *team, taut_error *error) {
    return team_is_cancelled(team) ? FAIL(error, TAUT_CANCELLED, "cancelled") : TAUT_OK;
}
