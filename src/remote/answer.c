/* A worker's part: answering a request for one partition, and merging replies. */
#include "remote/reply.h"
#include "scan/executor.h"

static taut_status read_request(taut_message message, Arena *arena, Request *request,
                                taut_error *error) {
    *request = (Request){0};
    Wire wire = wire_reading(arena, message.bytes, message.length);
    return request_transfer(&wire, request, error);
}

static taut_status scan_partition(Executor *executor, Request *request, size_t index,
                                  States *states) {
    taut_error *error = executor->error;
    TRY(fingerprints_check(&request->fingerprints, executor->source, index, error));
    for (size_t i = 0; i < index; i++)
        executor->origin.row += request->partition_rows[i];
    executor->origin.line = executor->origin.row;

    TRY(executor_gather(executor, &request->combined, executor->arena, states));
    return states->rows == request->partition_rows[index]
               ? TAUT_OK
               : fail_changed(index, "other rows", error);
}

static taut_status answer(taut_message message, taut_partition partition,
                          const taut_options *options, taut_writer writer, Arena *arena,
                          taut_error *error) {
    Request request;
    TRY(read_request(message, arena, &request, error));
    Reply reply = {.request = &request, .arena = arena};
    Executor executor = {
        .source = partition.source, .options = options, .arena = arena, .error = &reply.fault};
    taut_status status =
        request.outlining
            ? outline_partition(partition.source, options, arena, &reply.outline, &reply.fault)
            : scan_partition(&executor, &request, partition.index, &reply.states);
    /* The partition may hold only some of the table's columns. */
    reply.fault.column = 0;
    TRY(reply_settle(&reply, status, error));
    return reply_write(&reply, writer, error);
}

taut_status taut_cluster_answer(taut_message request, taut_partition partition,
                                const taut_options *options, taut_writer reply, taut_error *error) {
    const taut_options defaults = {0};
    Arena arena = {0};
    taut_status status =
        answer(request, partition, options ? options : &defaults, reply, &arena, error);
    arena_free(&arena);
    return status;
}

static taut_status merge(taut_message message, const taut_message *replies, size_t count,
                         taut_writer writer, Arena *arena, taut_error *error) {
    Request request;
    Reply reply;
    TRY(read_request(message, arena, &request, error));
    TRY(reply_start(&reply, &request, arena, error));
    for (size_t i = 0; i < count; i++)
        TRY(reply_absorb(&reply, replies[i], error));
    return reply_write(&reply, writer, error);
}

taut_status taut_cluster_merge(taut_message request, const taut_message *replies, size_t count,
                               taut_writer reply, taut_error *error) {
    Arena arena = {0};
    taut_status status = merge(request, replies, count, reply, &arena, error);
    arena_free(&arena);
    return status;
}
