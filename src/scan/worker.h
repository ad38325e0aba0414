/* One thread's part in a scan: reading a run of units into a fresh set of states. */
#pragma once

#include "scan/pass.h"

/* A scan, bound to one source. */
typedef struct {
    const Scan *scan;
    const taut_source *source;
    ColumnRequests requests;
} BoundScan;

/* Finds the design's columns in `source`, and adds the scan's own. */
taut_status scan_bind(const Scan *scan, const taut_source *source, Arena *arena, BoundScan *bound,
                      taut_error *error);

/* A state for each pass, and a tally. */
typedef struct {
    Arena *arena;
    void **states;
    Tally tally;
} States;

taut_status states_start(const Scan *scan, Arena *arena, States *states, taut_error *error);
taut_status states_finish(const Scan *scan, States *states, taut_error *error);
taut_status states_merge(const Scan *scan, States *total, const States *part, taut_error *error);

/* Zeroed to begin with. */
typedef struct {
    Arena arena;
    Cursor *cursor;
    RowMaker *maker;
} Worker;

/* Moves to a unit's first row, as SourceKind.seek does. */
taut_status worker_seek(Worker *worker, const BoundScan *bound, size_t unit, const Position *start,
                        taut_error *error);

/* Adds the rest of the unit to `states`. */
taut_status worker_read(Worker *worker, const BoundScan *bound, States *states, taut_error *error);
