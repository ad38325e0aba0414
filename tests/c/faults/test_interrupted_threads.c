/* Jobs on many units and threads, when something goes wrong in the middle. This is also the test
 * for ThreadSanitizer. */
#include "csv/reading.h"
#include "faults/failing.h"
#include "faults/jobs.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum { ROWS = 400, UNITS = 12, THREADS = 4 };

static void threads_that_cannot_start_change_nothing(void **state) {
    Bench bench = bench_new(*state, ROWS, UNITS);
    Digest usual = bench_answer(&bench);
    bench.options.threads = THREADS;
    bench_reopen(&bench);
    assert_int_equal(bench_answer(&bench), usual);
    for (int64_t first = 0; first < THREADS - 1; first++) {
        shortage_begin((Shortage){THREAD_START, first, first == 0});
        Digest digest = bench_answer(&bench);
        assert_true(shortage_end());
        assert_int_equal(digest, usual);
    }
    bench_free(&bench);
}

/* This includes the evaluation by time that follows a random split of dated rows. */
static void one_thread_starts_no_other(void **state) {
    Bench bench = bench_new(*state, ROWS, UNITS);
    shortage_begin((Shortage){THREAD_START, 0, true});
    bench_answer(&bench);
    assert_false(shortage_end());
    bench_free(&bench);
}

static void a_thread_without_memory_ends_the_job(void **state) {
    Bench bench = bench_new(*state, ROWS, UNITS);
    Digest usual = bench_answer(&bench);
    bench.options.threads = THREADS;
    bool reached = true;
    for (int64_t first = 100; reached; first += first / 2) {
        Digest digest = 0;
        taut_error error;
        shortage_begin((Shortage){ALLOCATION, first, false});
        taut_status status = bench_digest(&bench, &digest, &error);
        reached = shortage_end();
        assert_true(status ? status == TAUT_NO_MEMORY && reached : digest == usual);
    }
    assert_int_equal(bench_answer(&bench), usual);
    bench_free(&bench);
}

typedef struct {
    pthread_t caller;
    int calls_left;
    bool misplaced; /* called on another thread, with a share out of range, or after cancelling */
} Watcher;

static bool count_down(void *context, int pass, double share) {
    Watcher *watcher = context;
    watcher->misplaced |= !pthread_equal(pthread_self(), watcher->caller) || pass < 0 ||
                          !(share >= 0 && share <= 1) || watcher->calls_left == 0;
    return --watcher->calls_left > 0;
}

static void a_cancelled_job_stops_and_leaves_its_source_usable(void **state) {
    Bench bench = bench_new(*state, ROWS, UNITS);
    Digest usual = bench_answer(&bench);
    Watcher watcher;
    bench.options.progress = count_down;
    bench.options.progress_context = &watcher;
    int cancelled = 0;
    for (int threads = 1; threads <= THREADS; threads *= THREADS) {
        bench.options.threads = threads;
        taut_status status = TAUT_CANCELLED;
        for (int calls = 1; status != TAUT_OK; calls += UNITS / 2 + calls / 2) {
            watcher = (Watcher){pthread_self(), calls, false};
            Digest digest = 0;
            status = bench_digest(&bench, &digest, &(taut_error){0});
            assert_false(watcher.misplaced);
            assert_int_equal(status, watcher.calls_left > 0 ? TAUT_OK : TAUT_CANCELLED);
            assert_true(status == TAUT_CANCELLED || digest == usual);
            cancelled += status == TAUT_CANCELLED;
        }
    }
    assert_true(cancelled > 0);
    bench_free(&bench);
}

typedef struct {
    int cancelling, latest; /* passes */
} PassWatcher;

static bool stop_at_pass(void *context, int pass, double share) {
    (void)share;
    PassWatcher *watcher = context;
    watcher->latest = pass;
    return pass != watcher->cancelling;
}

static taut_status evaluate_watched(taut_options options, PassWatcher *watcher) {
    Bench bench = bench_new(&(Example){"", EVALUATE, {"y ~ x"}, options}, ROWS, UNITS);
    bench.options.progress = stop_at_pass;
    bench.options.progress_context = watcher;
    taut_status status = bench_digest(&bench, &(Digest){0}, &(taut_error){0});
    bench_free(&bench);
    return status;
}

/* A split by groups has the same passes as a random one, but no second evaluation. */
static void each_pass_of_the_evaluation_by_time_can_be_cancelled(void **state) {
    (void)state;
    PassWatcher own = {.cancelling = -1};
    PassWatcher all = own;
    assert_int_equal(evaluate_watched((taut_options){.group = "x"}, &own), TAUT_OK);
    assert_int_equal(evaluate_watched((taut_options){.random = true}, &all), TAUT_OK);
    assert_true(all.latest >= own.latest + 2);
    for (int pass = own.latest + 1; pass <= all.latest; pass++) {
        PassWatcher watcher = {.cancelling = pass};
        assert_int_equal(evaluate_watched((taut_options){.random = true}, &watcher),
                         TAUT_CANCELLED);
        assert_int_equal(watcher.latest, pass);
    }
}

static bool cut_the_file(void *table, int pass, double share) {
    (void)pass;
    return share < 0.5 || ftruncate(fileno(table), 100) == 0;
}

static void a_file_that_is_cut_short_is_noticed(void **state) {
    Bench bench = bench_new(*state, ROWS, UNITS);
    bench.options.progress = cut_the_file;
    bench.options.progress_context = bench.table;
    taut_error error;
    assert_int_equal(bench_digest(&bench, &(Digest){0}, &error), TAUT_IO_ERROR);
    assert_contains(error.message, "t.csv: the file changed");
    bench_free(&bench);
}

static int fill_up(void *room, const char *bytes, size_t length) {
    (void)bytes;
    *(int64_t *)room -= (int64_t)length;
    return *(int64_t *)room < 0 ? ENOSPC : 0;
}

static void a_writer_that_fails_ends_the_job(void **state) {
    (void)state;
    static const Example writing[] = {{"", PREDICT, {"y ~ x"}, {0}},
                                      {"", EVALUATE, {"y ~ x"}, {.random = true}}};
    for (size_t i = 0; i < COUNT_OF(writing); i++) {
        Bench bench = bench_new(&writing[i], ROWS, UNITS);
        bench.options.threads = THREADS;
        int64_t room = ROWS;
        taut_result *result = NULL;
        taut_error error;
        assert_int_equal(bench_run(&bench, (taut_writer){fill_up, &room}, &result, &error),
                         TAUT_IO_ERROR);
        assert_contains(error.message, strerror(ENOSPC));
        assert_null(result);
        bench_free(&bench);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_that_fails_ends_the_job),
        cmocka_unit_test(each_pass_of_the_evaluation_by_time_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) +
           test_each_example("thread starts", threads_that_cannot_start_change_nothing) +
           test_each_example("one thread", one_thread_starts_no_other) +
           test_each_example("memory", a_thread_without_memory_ends_the_job) +
           test_each_example("cancelling", a_cancelled_job_stops_and_leaves_its_source_usable) +
           test_each_example("changed file", a_file_that_is_cut_short_is_noticed);
}
