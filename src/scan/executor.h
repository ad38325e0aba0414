/* Runs scans of one source, on threads. */
#pragma once

#include "scan/pass.h"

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

/* Fills each pass's state, in `arena`, and the scan's tally. A design's columns are found in the
 * source by name, so one design serves a training file and a test file. */
taut_status executor_run(Executor *executor, Scan *scan, Arena *arena);

/* Tells the caller what share of the current scan is done. Fails if the caller cancels. */
taut_status executor_report(const Executor *executor, double share, taut_error *error);
