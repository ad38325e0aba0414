/* Running Taut's jobs on a table whose partitions are on other machines.
 *
 * Taut decides what to compute, and the host program (Dask, for one) moves the bytes. The driver
 * opens a cluster source and uses it like any other. For each pass over the rows, Taut hands the
 * host a request. The host has it answered for every partition, merges the replies in a tree of
 * any shape that keeps their order, and hands back the one that remains:
 *
 *     driver     taut_fit -> taut_cluster.run(request) ......................... -> merged reply
 *     workers                  taut_cluster_answer(partition) -> taut_cluster_merge(replies)
 *
 * Answering and merging have no side effects, so the host may repeat them after losing a worker.
 * A fault in the data travels inside the replies, and the driver's job fails with the first one.
 *
 * Messages are for processes that trust each other and run the same version of Taut on the same
 * kind of machine. They are not a format for storage.
 */
#ifndef TAUT_CLUSTER_H
#define TAUT_CLUSTER_H

#include "taut.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct {
    const char *bytes;
    size_t length;
} taut_message;

typedef struct {
    taut_message message;
    const char *purpose; /* for logs: the names of the passes */
    /* The columns that partitions must have, ending with NULL. If it is NULL, all of them. */
    const char *const *columns;
} taut_request;

typedef struct {
    /* Writes the merged reply. Called on the job's own thread. Returns 0, or an errno value. */
    int (*run)(void *context, const taut_request *request, taut_writer reply);
    void *context;
    /* Optional. Streams a partition to the driver, as taut_parts.read does, with its rows in the
     * same order each time. A job that needs rows side by side, as lags do, then runs on the
     * driver. Without this it is refused, and a split by time has no naive forecasts. */
    int (*read)(void *context, size_t partition, const taut_part_column *columns, size_t count,
                struct ArrowArrayStream *batches);
} taut_cluster;

/* Runs one request at once, to learn the table's columns and the partitions' lengths. Partitions
 * must keep their order and their rows for as long as the source is in use. To predict, call
 * taut_predict on each of them, with each series in one partition if the model has lags. */
taut_status taut_source_from_cluster(taut_cluster cluster, taut_source **source, taut_error *error);

typedef struct {
    taut_source *source;
    size_t index; /* among the table's partitions, from 0 */
} taut_partition;

/* Of `options`, only threads and progress are used. */
taut_status taut_cluster_answer(taut_message request, taut_partition partition,
                                const taut_options *options, taut_writer reply, taut_error *error);

/* Merges the replies of one or more consecutive runs of partitions, given in order. */
taut_status taut_cluster_merge(taut_message request, const taut_message *replies, size_t count,
                               taut_writer reply, taut_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
