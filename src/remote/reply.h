/* What consecutive partitions make of a request.
 *
 * A level's code must mean the same on every worker, so a request carries the design's
 * dictionaries. A partition that meets labels which they lack replies with those labels in place of
 * its states. Merging unites the labels, and the driver asks again with the complete dictionaries.
 */
#pragma once

#include "remote/outline.h"
#include "remote/request.h"
#include "scan/worker.h"

typedef struct {
    const Request *request; /* new labels are held in its design */
    Arena *arena;
    taut_error fault; /* the first in row order; while there is one, the rest means nothing */
    Outline outline;
    States states;
} Reply;

/* A reply of no partitions. */
taut_status reply_start(Reply *reply, const Request *request, Arena *arena, taut_error *error);

/* Adds the written reply of the partitions that come next. */
taut_status reply_absorb(Reply *reply, taut_message message, taut_error *error);

taut_status reply_write(Reply *reply, taut_writer writer, taut_error *error);

/* Sorts the outcome of work that reported into `reply->fault`. A fault of the data stays there, to
 * reach the driver. One of this process is returned, so that the host can try again elsewhere. */
taut_status reply_settle(Reply *reply, taut_status status, taut_error *error);
