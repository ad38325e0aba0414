/* Every job is a short sequence of passes over the rows, and every pass yields a small state that
 * can be merged. A pass kind says how to fill and merge its states. It knows nothing of files,
 * threads or clusters. Several passes can share one scan of the source. */
#pragma once

#include "design/rows.h"

/* What a pass kind's functions work with. */
typedef struct {
    const Design *design;
    const void *request;
    bool precise;
    Arena *arena; /* of the state being filled or merged into */
    taut_error *error;
} PassContext;

typedef struct {
    const char *name;
    size_t request_size, state_size;

    /* Optional. Readies a zeroed state, to be filled or merged into. */
    taut_status (*start)(const PassContext *context, void *state);

    taut_status (*add)(const PassContext *context, void *state, const Rows *rows);

    /* Optional. Called after the last `add`, on the same thread. */
    taut_status (*finish)(const PassContext *context, void *state);

    /* Parts arrive in row order, one at a time. `part` ends afterwards, so keep nothing of it. */
    taut_status (*merge)(const PassContext *context, void *total, const void *part);

    /* For a cluster. When reading, both are given a zeroed struct, on which `start` is not run. */
    void (*transfer_request)(Wire *wire, void *request);
    void (*transfer_state)(Wire *wire, const PassContext *context, void *state);
} PassKind;

typedef struct {
    const PassKind *kind;
    const void *request;
    void *state; /* the outcome: all rows merged */
} Pass;

typedef struct Scan {
    /* Without a design, passes get only Rows.batch and Rows.count. */
    const Design *design;
    /* Columns of this source, by index, that the batch holds after those of the design. */
    ColumnRequests requests;
    Stage stage;
    bool precise;
    bool numbered; /* passes use Batch.first_row or batch_line. A key on row numbers implies it in
                      STAGE_ALL. */

    /* Roughly what one set of states takes. The larger it is, the more units each set covers, so
     * that merging stays cheap, and the fewer sets there are at once. */
    size_t state_bytes;
    bool short_tasks; /* states grow with the rows, so each set covers one unit */

    Pass *passes;
    size_t pass_count; /* may be 0, to count rows */
    Tally tally;       /* the outcome */
} Scan;
