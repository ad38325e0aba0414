/* One thread's part in a scan: reading a run of units into a fresh set of states. */
#pragma once

#include "scan/combine.h"

/* A state for each pass, and a tally for each view. */
typedef struct {
    Arena *arena;
    void **states;
    Tally *tallies;
    int64_t rows;
} States;

taut_status states_start(const CombinedScan *scan, Arena *arena, States *states, taut_error *error);
taut_status states_finish(const CombinedScan *scan, States *states, taut_error *error);
taut_status states_merge(const CombinedScan *scan, States *total, const States *part,
                         taut_error *error);
taut_status states_transfer(Wire *wire, const CombinedScan *scan, States *states,
                            taut_error *error);

/* Gives each pass its outcome. */
void states_deliver(const CombinedScan *combined, const States *states, Scan *scan);

/* Zeroed to begin with. */
typedef struct {
    Arena arena;
    Cursor *cursor;
    struct Viewer *viewers; /* for each view */
    Rows *seen;             /* room for a pass's views */
} Worker;

/* Moves to a unit's first row, as SourceKind.seek does. The scan is bound. */
taut_status worker_seek(Worker *worker, const CombinedScan *scan, size_t unit,
                        const Position *start, taut_error *error);

/* Adds the rest of the unit to `states`. */
taut_status worker_read(Worker *worker, const CombinedScan *scan, States *states,
                        taut_error *error);
