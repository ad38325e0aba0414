/* Runs scans of one source, on threads. */
#pragma once

#include "base/team.h"
#include "scan/worker.h"

/* Set the first four fields and leave the rest zeroed. */
typedef struct Executor {
    taut_source *source;
    const taut_options *options; /* threads and progress */
    Arena *arena;                /* outlives the executor's last scan */
    taut_error *error;

    Position origin;  /* rows and lines before this source, when it is a part of a larger table */
    Position *starts; /* of each unit, once a scan has found them */
    int scans_run;
} Executor;

/* Gives each pass its outcome, in `arena`. */
taut_status executor_run(Executor *executor, Scan *scan, Arena *arena);

/* The same for a scan of one pass. */
taut_status executor_run_pass(Executor *executor, Pass *pass, Arena *arena);

/* For a part of a larger table: leaves the outcome as states, to be merged with others. */
taut_status executor_gather(Executor *executor, const CombinedScan *scan, Arena *arena,
                            States *states);

/* For long arithmetic between scans. Progress shows the last one as done. */
static inline Team executor_team(const Executor *executor) {
    return (Team){.options = executor->options, .pass = executor->scans_run, .share = 1};
}
