/* Tasks on threads: each runs once, and those that are to finish in order do. */
#include "base/hash.h"
#include "base/system.h"
#include "base/team.h"
#include "testing.h"

#include <sched.h>

enum { TASKS = 3 * MOST_UNFINISHED };

/* cmocka cannot fail on another thread, so faults are counted. */
typedef struct {
    size_t workers, most_unfinished, last_wanted;
    atomic_int runs[TASKS];
    atomic_size_t finished, faults;
} Record;

static void run(const void *context, size_t task, size_t worker) {
    Record *record = (Record *)context;
    record->faults +=
        worker >= record->workers || task - record->finished >= record->most_unfinished;
    if (hash_mix(task) % 8 == 0)
        sched_yield();
    record->runs[task]++;
}

static bool finish(const void *context, size_t task, size_t worker) {
    Record *record = (Record *)context;
    record->faults +=
        task != record->finished || record->runs[task] != 1 || worker >= record->workers;
    record->finished++;
    return task != record->last_wanted;
}

static void run_in_order(Team *team, Record *record) {
    team_run_in_order(team, (Tasks){run, record, TASKS, record->workers},
                      (InOrder){finish, record->most_unfinished});
    assert_int_equal(record->faults, 0);
}

static void independent_tasks_each_run_once(void **state) {
    (void)state;
    for (size_t workers = 0; workers <= 4; workers++) {
        Record record = {.workers = workers ? workers : 1, .most_unfinished = SIZE_MAX};
        team_run(&(Team){.options = &(taut_options){0}}, (Tasks){run, &record, TASKS, workers});
        assert_int_equal(record.faults, 0);
        for (size_t task = 0; task < TASKS; task++)
            assert_int_equal(record.runs[task], 1);
    }
}

static void tasks_finish_in_order_and_never_run_too_far_ahead(void **state) {
    (void)state;
    static const size_t leads[] = {1, 2, 7, MOST_UNFINISHED + 100};
    for (size_t workers = 1; workers <= 4; workers *= 2) {
        for (size_t i = 0; i < COUNT_OF(leads); i++) {
            Record record = {.workers = workers, .most_unfinished = leads[i], .last_wanted = TASKS};
            run_in_order(&(Team){.options = &(taut_options){0}}, &record);
            assert_int_equal(record.finished, TASKS);
        }
    }
}

static void a_finish_that_fails_ends_that_run_alone(void **state) {
    (void)state;
    Team team = {.options = &(taut_options){0}};
    for (size_t last = 0; last <= 100; last += 50) {
        Record record = {.workers = 4, .most_unfinished = 8, .last_wanted = last};
        run_in_order(&team, &record);
        assert_int_equal(record.finished, last + 1);
        assert_int_equal(record.runs[last + 9], 0);
        assert_false(team_is_cancelled(&team));
    }
}

static bool stop_a_quarter_through(void *context, int pass, double share) {
    (void)context;
    (void)pass;
    return share < 0.25;
}

static void a_cancelled_team_does_no_more(void **state) {
    (void)state;
    Team team = {.options = &(taut_options){.progress = stop_a_quarter_through}};
    Record record = {.workers = 1, .most_unfinished = 8, .last_wanted = TASKS};
    for (int round = 0; round < 2; round++) {
        run_in_order(&team, &record);
        assert_int_equal(record.finished, TASKS / 4);
        assert_int_equal(team_check(&team, &(taut_error){0}), TAUT_CANCELLED);
    }
}

static void count_cpus(void *counts, size_t worker) {
    ((size_t *)counts)[worker] = cpus_available();
}

static void every_worker_may_use_all_the_caller_s_cpus(void **state) {
    (void)state;
    size_t counts[3] = {0};
    size_t before = cpus_available();
    run_workers(COUNT_OF(counts), count_cpus, counts);
    for (size_t worker = 0; worker < COUNT_OF(counts); worker++)
        assert_int_equal(counts[worker], before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_tasks_each_run_once),
        cmocka_unit_test(tasks_finish_in_order_and_never_run_too_far_ahead),
        cmocka_unit_test(a_finish_that_fails_ends_that_run_alone),
        cmocka_unit_test(a_cancelled_team_does_no_more),
        cmocka_unit_test(every_worker_may_use_all_the_caller_s_cpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
