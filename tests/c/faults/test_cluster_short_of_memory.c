/* Jobs on a cluster of two partitions in this process, with the driver or a worker short of memory.
 */
#include "csv/reading.h"
#include "faults/attempts.h"
#include "faults/stream.h"
#include "taut_cluster.h"

#include <errno.h>

enum { PARTITIONS = 2, ROWS = 30 };

typedef struct {
    char bytes[1 << 20];
    size_t length;
} Reply;

static int collect(void *context, const char *bytes, size_t length) {
    Reply *reply = context;
    assert_true(length <= sizeof reply->bytes - reply->length);
    memcpy(reply->bytes + reply->length, bytes, length);
    reply->length += length;
    return 0;
}

static int run(void *context, const taut_request *request, taut_writer merged) {
    static Reply replies[PARTITIONS];
    taut_source **partitions = context;
    taut_message messages[PARTITIONS];
    taut_error error;
    taut_status status = TAUT_OK;
    for (size_t i = 0; i < PARTITIONS && status == TAUT_OK; i++) {
        replies[i].length = 0;
        status = taut_cluster_answer(request->message, (taut_partition){partitions[i], i},
                                     &(taut_options){.threads = 1},
                                     (taut_writer){collect, &replies[i]}, &error);
        messages[i] = (taut_message){replies[i].bytes, replies[i].length};
    }
    if (status == TAUT_OK)
        status = taut_cluster_merge(request->message, messages, PARTITIONS, merged, &error);
    if (status == TAUT_OK)
        return 0;
    return status == TAUT_NO_MEMORY ? ENOMEM : EIO;
}

/* To the driver, a worker without memory is a cluster that failed. */
static taut_status seen_from_outside(taut_status status, taut_error *error) {
    if (status == TAUT_IO_ERROR && strstr(error->message, strerror(ENOMEM)))
        return error->status = TAUT_NO_MEMORY;
    return status;
}

static taut_status run_job(void *bench, Digest *digest, taut_error *error) {
    return seen_from_outside(bench_digest(bench, digest, error), error);
}

/* A cluster of CSV files, which cannot send its rows, refuses what needs them in one place. */
static void job_survives(void **state) {
    const Example *example = *state;
    if (example->options.series || example->command == INSPECT || example->command == PREDICT ||
        (example->options.each && (example->options.loss || example->options.penalty)))
        return;
    Bench first = bench_new(example, ROWS, 1);
    Bench second = bench_new(example, ROWS + 1, 1);
    taut_source *partitions[PARTITIONS] = {first.source, second.source};
    Bench whole = first;
    taut_error error;
    assert_ok(taut_source_from_cluster((taut_cluster){.run = run, .context = partitions},
                                       &whole.source, &error),
              error);
    fail_each_allocation((Action){run_job, .context = &whole, .skip = 6});
    taut_source_free(whole.source);
    bench_free(&first);
    bench_free(&second);
}

static taut_status open_and_forecast(void *partitions, Digest *digest, taut_error *error) {
    taut_source *source = NULL;
    taut_result *result = NULL;
    taut_options options = {.series = "s", .horizon = "2", .threads = 1};
    taut_cluster cluster = {run, partitions, stream_read};
    TRY(seen_from_outside(taut_source_from_cluster(cluster, &source, error), error));
    taut_status status = taut_forecast(source, "y ~ s + lag(y, 1)", &options, &result, error);
    taut_source_free(source);
    return digest_and_free(seen_from_outside(status, error), result, digest, error);
}

static void opening_and_fetching_survive(void **state) {
    (void)state;
    taut_source *partitions[PARTITIONS];
    taut_error error;
    for (size_t i = 0; i < PARTITIONS; i++)
        assert_ok(stream_open(i, i + 1, &partitions[i], &error), error);
    fail_each_allocation((Action){open_and_forecast, .context = partitions});
    for (size_t i = 0; i < PARTITIONS; i++)
        taut_source_free(partitions[i]);
    assert_int_equal(stream_unreleased(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(opening_and_fetching_survive)};
    return cmocka_run_group_tests(tests, NULL, NULL) + test_each_example("jobs", job_survives);
}
