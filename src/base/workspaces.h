/* Tasks that allocate, and so can fail, on a team. */
#pragma once

#include "base/arena.h"
#include "base/team.h"

/* One thread's. Its arena is empty when a task starts. */
typedef struct {
    Arena arena;
    taut_error error;
    taut_status status;
    Team *team; /* or NULL */
    size_t worker;
} Workspace;

typedef struct {
    taut_status (*run)(const void *context, size_t task, Workspace *space);
    const void *context;
    size_t count;
    double effort; /* of them all, in multiplications */
} FallibleTasks;

/* Fails if a task does, or if the team is cancelled. Without a team, it runs them here. */
taut_status team_try(Team *team, FallibleTasks tasks, taut_error *error);

/* For a long task to call now and then. */
static inline taut_status workspace_check(Workspace *space) {
    if (space->team)
        team_carry_on(space->team, space->worker, 0);
    return team_check(space->team, &space->error);
}
