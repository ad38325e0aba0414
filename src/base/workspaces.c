#include "base/workspaces.h"

#include <stdlib.h>

typedef struct {
    FallibleTasks tasks;
    Workspace *spaces;
} Attempt;

static void try_task(const void *context, size_t task, size_t worker) {
    const Attempt *attempt = context;
    Workspace *space = &attempt->spaces[worker];
    if (space->status != TAUT_OK)
        return;
    arena_reset(&space->arena);
    space->status = attempt->tasks.run(attempt->tasks.context, task, space);
}

taut_status team_try(Team *team, FallibleTasks tasks, taut_error *error) {
    size_t workers = team_workers(team, tasks.effort);
    Attempt attempt = {tasks, calloc(workers + 1, sizeof(Workspace))};
    if (!attempt.spaces)
        return FAIL_MEMORY(error);
    for (size_t w = 0; w < workers; w++) {
        attempt.spaces[w].team = team;
        attempt.spaces[w].worker = w;
    }
    team_run(team, (Tasks){try_task, &attempt, tasks.count, workers});
    taut_status status = team_check(team, error);
    for (Workspace *space = attempt.spaces; space <= attempt.spaces + workers; space++) {
        if (status == TAUT_OK && space->status != TAUT_OK) {
            status = space->status;
            *error = space->error;
        }
        arena_free(&space->arena);
    }
    free(attempt.spaces);
    return status;
}
