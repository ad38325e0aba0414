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
    void (*run)(const void *context, size_t task);
    const void *context;
    size_t count;
    double products; /* roughly how many multiplications they come to in all */
} CrewTasks;

/* Runs the tasks, which must not depend on each other, starting with the first. Without a crew the
 * calling thread does them. Once the crew is cancelled tasks are skipped, so what they should have
 * made means nothing until crew_check has passed. */
void crew_run(Crew *crew, CrewTasks tasks);

static inline bool crew_is_cancelled(Crew *crew) {
    return crew && crew->cancelled;
}

static inline taut_status crew_check(Crew *crew, taut_error *error) {
    return crew_is_cancelled(crew) ? FAIL(error, TAUT_CANCELLED, "cancelled") : TAUT_OK;
}
