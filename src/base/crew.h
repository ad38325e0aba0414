/* Sharing long arithmetic among a job's threads, and letting the caller cancel it. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

typedef struct {
    const taut_options *options; /* threads and progress */
    int pass;                    /* the last one, which progress reports as done */
    atomic_bool cancelled;
} Crew;

typedef struct {
    void (*run)(const void *context, size_t task, size_t worker);
    const void *context;
    size_t count;
    size_t workers; /* from crew_workers */
} CrewTasks;

/* How many threads so many multiplications are worth. 0, as without a crew, means that the work is
 * too short even to be cancelled. */
size_t crew_workers(const Crew *crew, double products);

/* Runs the tasks, which must not depend on each other, starting with the first. Once the crew is
 * cancelled tasks are skipped, so what they should have made means nothing until crew_check has
 * passed. */
void crew_run(Crew *crew, CrewTasks tasks);

static inline bool crew_is_cancelled(Crew *crew) {
    return crew && crew->cancelled;
}

static inline taut_status crew_check(Crew *crew, taut_error *error) {
    return crew_is_cancelled(crew) ? FAIL(error, TAUT_CANCELLED, "cancelled") : TAUT_OK;
}
