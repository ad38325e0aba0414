/* Sharing long arithmetic among a job's threads, and letting the caller cancel it. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

typedef struct {
    const taut_options *options; /* threads and progress */
    int pass;                    /* the last one, which progress reports as done */
    atomic_bool cancelled;
} Team;

typedef struct {
    void (*run)(const void *context, size_t task, size_t worker);
    const void *context;
    size_t count;
    size_t workers; /* from team_workers */
} Tasks;

/* How many threads so many multiplications are worth. 0, as without a team, means that the work is
 * too short even to be cancelled. */
size_t team_workers(const Team *team, double products);

/* Runs the tasks, which must not depend on each other, starting with the first. Once the team is
 * cancelled tasks are skipped, so what they should have made means nothing until team_check has
 * passed. */
void team_run(Team *team, Tasks tasks);

static inline bool team_is_cancelled(Team *team) {
    return team && team->cancelled;
}

static inline taut_status team_check(Team *team, taut_error *error) {
    return team_is_cancelled(team) ? FAIL(error, TAUT_CANCELLED, "cancelled") : TAUT_OK;
}
