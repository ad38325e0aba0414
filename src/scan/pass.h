/* Every job is a short sequence of passes over the rows, and every pass yields a small state that
 * can be merged. A pass kind says what it needs, and how to fill and merge its states. It knows
 * nothing of files, threads or other machines. A scan is one read of the source, which any number
 * of passes can share. */
#pragma once

#include "design/rows.h"

/* A scan gives each of its passes at least this. */
typedef struct {
    bool keys_only; /* see STAGE_KEYS */
    bool precise;   /* numbers have their low words */
    bool numbered;  /* Batch.first_row and batch_line are true */
    /* Roughly what a state takes. The larger they are, the more units each covers, so that merging
     * stays cheap, and the fewer there are at once. */
    size_t state_bytes;
    bool state_grows;       /* with the rows, so each covers one unit */
    ColumnRequests columns; /* of the source itself, for PassContext.columns */
} PassNeeds;

/* What a pass kind's functions work with. */
typedef struct {
    const Design *design; /* of the pass's first view */
    const void *request;
    bool precise;          /* as the pass asked */
    bool has_low_words;    /* whoever asked for them */
    const Column *columns; /* in `add`: those that it asked for */
    Arena *arena;          /* of the state being filled or merged into */
    taut_error *error;
} PassContext;

typedef struct {
    const char *name;
    size_t request_size, state_size;

    /* Optional, for a pass that needs nothing special. */
    PassNeeds (*needs)(const Design *design, const void *request);

    /* Optional. Readies a zeroed state, to be filled or merged into. */
    taut_status (*start)(const PassContext *context, void *state);

    /* `rows` has an entry for each of the pass's views. */
    taut_status (*add)(const PassContext *context, void *state, const Rows *rows);

    /* Optional. Called after the last `add`, on the same thread. */
    taut_status (*finish)(const PassContext *context, void *state);

    /* Parts arrive in row order, one at a time. `part` ends afterwards, so keep nothing of it. A
     * pass that writes its outcome in place, and so cannot go to other machines, has none. */
    taut_status (*merge)(const PassContext *context, void *total, const void *part);

    /* For other machines. When reading, both get a zeroed struct, on which `start` is not run. */
    void (*transfer_request)(Wire *wire, void *request);
    void (*transfer_state)(Wire *wire, const PassContext *context, void *state);
} PassKind;

typedef struct Pass {
    const PassKind *kind;
    const void *request;
    View view; /* without a design, the pass gets only Rows.batch and Rows.count */
    const View *more_views;
    size_t more_view_count;

    /* The outcome */
    void *state;         /* all rows merged */
    Tally tally;         /* under `view` */
    Tally *more_tallies; /* optional: room for those under the others */

    struct Pass *next; /* in its scan */
} Pass;

/* A zeroed one has no passes, and counts the rows. */
typedef struct Scan {
    Pass *first, *last;
    int64_t rows; /* the outcome */
} Scan;

/* The pass must stay where it is until the scan has run. */
static inline void scan_add(Scan *scan, Pass *pass) {
    pass->next = NULL;
    *(scan->last ? &scan->last->next : &scan->first) = pass;
    scan->last = pass;
}
