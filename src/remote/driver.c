/* The driver's part: a source whose scans are requests to a cluster. */
#include "remote/reply.h"
#include "scan/executor.h"

#include <errno.h>

typedef struct {
    taut_source head;
    taut_cluster cluster;
    Outline outline;
} ClusterSource;

/* The columns that a scan reads, ending with NULL. */
static const char **columns_of(const CombinedScan *scan, Arena *arena) {
    size_t most = 1;
    for (size_t v = 0; v < scan->view_count; v++)
        most += scan->views[v].request_count;
    for (size_t p = 0; p < scan->pass_count; p++)
        most += scan->passes[p].needs.columns.count;
    const char **names = NEW(arena, const char *, most);
    const char **next = names;
    for (size_t v = 0; names && v < scan->view_count; v++)
        for (size_t r = 0; r < scan->views[v].request_count; r++)
            *next++ = scan->views[v].view.design->program.requests[r].name;
    for (size_t p = 0; names && p < scan->pass_count; p++)
        for (size_t c = 0; c < scan->passes[p].needs.columns.count; c++)
            *next++ = scan->passes[p].needs.columns.items[c].name;
    return names;
}

static const char *purpose_of(const Request *request, Arena *arena) {
    Buffer names = {.arena = arena};
    for (const Pass *pass = request->scan.first; pass; pass = pass->next)
        buffer_print(&names, "%s%s", names.length ? "+" : "", pass->kind->name);
    return names.length ? buffer_string(&names) : request->outlining ? "outline" : "count";
}

static int collect(void *context, const char *bytes, size_t length) {
    Buffer *buffer = context;
    buffer_append(buffer, bytes, length);
    return buffer->arena->failed ? ENOMEM : 0;
}

/* Has every partition answer `request`, and adds what they say to `reply`. */
static taut_status exchange(taut_cluster cluster, Request *request, Reply *reply, Arena *scratch,
                            taut_error *error) {
    Wire wire = wire_writing(scratch);
    TRY(request_transfer(&wire, request, error));
    taut_request sent = {
        .message = {wire.written.bytes, wire.written.length},
        .purpose = purpose_of(request, scratch),
        .columns = request->fingerprints.columns,
    };
    TRY(arena_check(scratch, error));

    Buffer received = {.arena = scratch};
    int number = cluster.run(cluster.context, &sent, (taut_writer){collect, &received});
    TRY(arena_check(scratch, error));
    if (number)
        return FAIL_SYSTEM(error, "the cluster could not run a pass", number);
    TRY(reply_absorb(reply, (taut_message){received.bytes, received.length}, error));
    if (reply->fault.status != TAUT_OK)
        *error = reply->fault;
    return reply->fault.status;
}

/* ---- Scans ---------------------------------------------------------------------------------- */

static taut_status report_progress(Executor *executor) {
    executor->scans_run++;
    Team team = {.options = executor->options, .pass = executor->scans_run};
    team_carry_on(&team, 0, 0);
    return team_check(&team, executor->error);
}

static taut_status scan_until_complete(Executor *executor, Scan *scan, Arena *arena,
                                       Arena *scratch) {
    const ClusterSource *source = (const ClusterSource *)executor->source;
    Request request = {.partition_rows = source->outline.partition_rows,
                       .partition_count = source->outline.partition_count,
                       .scan = *scan};
    TRY(scan_combine(scan, scratch, &request.combined, executor->error));
    TRY(outline_fingerprints(&source->outline, columns_of(&request.combined, scratch), scratch,
                             &request.fingerprints, executor->error));
    request.fingerprints.order_matters = request.combined.needs.numbered;
    Reply reply;
    TRY(reply_start(&reply, &request, arena, executor->error));
    /* One round finds every label, so a third is needed only if the rows are changing. */
    for (int round = 0; round == 0 || request_is_outgrown(&request); round++) {
        if (round == 2)
            return FAIL(
                executor->error, TAUT_BAD_DATA,
                "the table's levels have changed since it was last read\n"
                "every pass must see the same rows: persist the table, or write it to files");
        TRY(report_progress(executor));
        TRY(exchange(source->cluster, &request, &reply, scratch, executor->error));
    }
    states_deliver(&request.combined, &reply.states, scan);
    return TAUT_OK;
}

static taut_status run_scan(Executor *executor, Scan *scan, Arena *arena) {
    Arena scratch = {0};
    taut_status status = scan_until_complete(executor, scan, arena, &scratch);
    arena_free(&scratch);
    return status;
}

static taut_status fetch(const taut_source *head, taut_source **fetched, taut_error *error) {
    const ClusterSource *source = (const ClusterSource *)head;
    size_t count = source->outline.partition_count;
    Arena scratch = {0};
    taut_table_part *parts = NEW(&scratch, taut_table_part, count);
    taut_parts table = {.sample = head,
                        .parts = parts,
                        .part_count = count,
                        .read = source->cluster.read,
                        .context = source->cluster.context};
    for (size_t i = 0; parts && i < count; i++) {
        parts[i].rows = source->outline.partition_rows[i];
        table.column_bytes = size_max(table.column_bytes, (size_t)parts[i].rows * sizeof(double));
    }
    taut_status status =
        parts ? taut_source_from_parts(&table, fetched, error) : FAIL_MEMORY(error);
    arena_free(&scratch);
    return status;
}

/* ---- Opening -------------------------------------------------------------------------------- */

static taut_status outline_table(ClusterSource *source, Arena *scratch, taut_error *error) {
    taut_source *head = &source->head;
    Request request = {.outlining = true};
    Reply reply;
    TRY(reply_start(&reply, &request, &head->arena, error));
    TRY(exchange(source->cluster, &request, &reply, scratch, error));
    TRY(outline_conclude(&reply.outline, scratch, error));
    source->outline = reply.outline;
    head->schema = reply.outline.schema;
    for (size_t i = 0; i < reply.outline.partition_count; i++)
        head->row_estimate += reply.outline.partition_rows[i];
    /* Seen from here the table is one unit, whose length is exact. */
    head->unit_rows = (size_t)head->row_estimate;
    return TAUT_OK;
}

taut_status taut_source_from_cluster(taut_cluster cluster, taut_source **source,
                                     taut_error *error) {
    static const SourceKind kind = {.run_scan = run_scan};
    static const SourceKind readable_kind = {.run_scan = run_scan, .fetch = fetch};
    *source = source_new(cluster.read ? &readable_kind : &kind, sizeof(ClusterSource));
    if (!*source)
        return FAIL_MEMORY(error);
    ClusterSource *table = (ClusterSource *)*source;
    table->cluster = cluster;
    Arena scratch = {0};
    taut_status status = outline_table(table, &scratch, error);
    arena_free(&scratch);
    if (status != TAUT_OK) {
        taut_source_free(*source);
        *source = NULL;
    }
    return status;
}
