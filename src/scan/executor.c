/* Threads draw tasks, each a run of units, and fill a set of states for each. Finished tasks are
 * merged strictly in order, by whichever thread finds the next one ready. Tasks depend on the data
 * and the scan alone, so the result has the same bits on any number of threads.
 *
 * Three arenas are in play. The executor's holds what later scans reuse, the caller's holds this
 * scan's outcome, and `scratch` holds whatever ends with the scan. */
#include "scan/executor.h"

#include "base/threads.h"
#include "scan/plan.h"
#include "scan/worker.h"

typedef struct {
    Arena arena;
    States states;
    size_t first_unit, end_unit;
    bool start_guessed; /* if so, its rows and lines count from 0 */
    Position end;
    bool ready;
    taut_status status;
    taut_error error;
} Task;

typedef struct {
    Executor *executor;
    BoundScan bound;
    TaskPlan plan;
    Task *ring;      /* the tasks in flight */
    Position *found; /* where each unit starts */

    /* Belong to the thread that is merging */
    States total;
    Position next; /* where the merged tasks end */

    Monitor monitor; /* guards the rest */
    size_t claimed, merged;
    bool merging;
    bool any_start_guessed;
    taut_status status;
} Run;

taut_status executor_report(const Executor *executor, double share, taut_error *error) {
    const taut_options *options = executor->options;
    if (options->progress &&
        !options->progress(options->progress_context, executor->scans_run, share))
        return FAIL(error, TAUT_CANCELLED, "cancelled");
    return TAUT_OK;
}

static Task *task_at(const Run *run, size_t index) {
    return &run->ring[index % run->plan.most_in_flight];
}

typedef struct {
    Run *run;
    Worker worker;
    bool reports_progress; /* only the caller's own thread does */
    double share_done;
} Thread;

/* After each unit, because a wide model's task can take minutes. The other threads wake the
 * reporting one, which may be idle, and give up if the scan has been stopped. */
static taut_status check_in(Thread *thread, size_t unit, taut_error *error) {
    Run *run = thread->run;
    if (thread->reports_progress) {
        thread->share_done = (double)(unit + 1) / (double)run->executor->source->unit_count;
        return executor_report(run->executor, thread->share_done, error);
    }
    monitor_enter(&run->monitor);
    bool stopped = run->status != TAUT_OK;
    monitor_notify(&run->monitor);
    monitor_leave(&run->monitor);
    return stopped ? FAIL(error, TAUT_CANCELLED, "cancelled") : TAUT_OK;
}

/* An arena that grew piecemeal is replaced by one chunk when it is reset, and the C library keeps
 * the pieces. Starting with a chunk that is large enough halves the memory of large states. */
static void empty_task_arena(Arena *arena, size_t state_bytes) {
    arena_expect(arena, state_bytes + state_bytes / 8);
    arena_reset(arena);
}

static taut_status fill_task(Thread *thread, Task *task, const Position *start) {
    Run *run = thread->run;
    Worker *worker = &thread->worker;
    empty_task_arena(&task->arena, run->bound.scan->state_bytes);
    task->start_guessed = !start;
    TRY(states_start(run->bound.scan, &task->arena, &task->states, &task->error));
    for (size_t unit = task->first_unit; unit < task->end_unit; unit++) {
        TRY(worker_seek(worker, &run->bound, unit, start, &task->error));
        run->found[unit] = worker->cursor->position;
        TRY(worker_read(worker, &run->bound, &task->states, &task->error));
        task->end = worker->cursor->position;
        start = &task->end;
        TRY(check_in(thread, unit, &task->error));
    }
    return states_finish(run->bound.scan, &task->states, &task->error);
}

static taut_status merge_task(Thread *thread, Task *task) {
    Run *run = thread->run;
    /* An error after a guess may be the guess's fault, and at best has the wrong line. */
    if (task->start_guessed &&
        (task->status || run->found[task->first_unit].offset != run->next.offset))
        task->status = fill_task(thread, task, &run->next);
    TRY(task->status);
    if (task->start_guessed) {
        for (size_t unit = task->first_unit; unit < task->end_unit; unit++)
            run->found[unit] = position_advanced(run->found[unit], run->next);
        task->end = position_advanced(task->end, run->next);
    }
    run->next = task->end;
    return states_merge(run->bound.scan, &run->total, &task->states, &task->error);
}

static void stop(Run *run, taut_status status, const taut_error *error) {
    if (run->status == TAUT_OK) {
        *run->executor->error = *error;
        run->status = status;
    }
    monitor_notify(&run->monitor);
}

/* Called inside the monitor. */
static void merge_ready_tasks(Thread *thread) {
    Run *run = thread->run;
    if (run->merging)
        return;
    run->merging = true;
    while (!run->status && task_at(run, run->merged)->ready) {
        Task *task = task_at(run, run->merged);
        monitor_leave(&run->monitor);
        taut_status status = merge_task(thread, task);
        monitor_enter(&run->monitor);
        if (status)
            stop(run, status, &task->error);
        task->ready = false;
        run->merged++;
        monitor_notify(&run->monitor);
    }
    run->merging = false;
}

/* Called inside the monitor. */
static void do_next_task(Thread *thread) {
    Run *run = thread->run;
    const Executor *executor = run->executor;
    size_t index = run->claimed++;
    Task *task = task_at(run, index);
    uint64_t units = executor->source->unit_count;
    task->first_unit = (size_t)(index * units / run->plan.tasks);
    task->end_unit = (size_t)((index + 1) * units / run->plan.tasks);
    const Position *start = executor->starts ? &executor->starts[task->first_unit] : NULL;
    if (index == run->merged)
        start = &run->next;
    run->any_start_guessed |= !start;

    monitor_leave(&run->monitor);
    task->status = fill_task(thread, task, start);
    monitor_enter(&run->monitor);
    if (task->status == TAUT_CANCELLED)
        stop(run, task->status, &task->error);
    task->ready = true;
    merge_ready_tasks(thread);
}

/* The table's first row, in a larger table's numbering if it is part of one. */
static taut_status find_first_row(Thread *thread) {
    Run *run = thread->run;
    Executor *executor = run->executor;
    const taut_source *source = executor->source;
    TRY(worker_seek(&thread->worker, &run->bound, 0, NULL, executor->error));
    run->next = position_advanced(thread->worker.cursor->position, executor->origin);
    if (executor->starts || !source->unit_rows)
        return TAUT_OK;
    executor->starts = NEW_RAW(executor->arena, Position, source->unit_count);
    TRY(arena_check(executor->arena, executor->error));
    for (size_t unit = 0; unit < source->unit_count; unit++) {
        int64_t rows = (int64_t)(unit * source->unit_rows);
        executor->starts[unit] =
            position_advanced((Position){(uint64_t)rows, rows, rows}, run->next);
    }
    return TAUT_OK;
}

/* Called inside the monitor. The caller can cancel even while its own thread has nothing to do. */
static void wait_for_others(Thread *thread) {
    Run *run = thread->run;
    monitor_wait_briefly(&run->monitor);
    if (!thread->reports_progress || run->status)
        return;
    taut_error error;
    monitor_leave(&run->monitor);
    taut_status status = executor_report(run->executor, thread->share_done, &error);
    monitor_enter(&run->monitor);
    if (status)
        stop(run, status, &error);
}

static void work(void *threads, size_t index) {
    Thread *thread = &((Thread *)threads)[index];
    Run *run = thread->run;
    monitor_enter(&run->monitor);
    while (!run->status &&
           (thread->reports_progress ? run->merged : run->claimed) < run->plan.tasks) {
        if (run->claimed == run->plan.tasks ||
            run->claimed - run->merged == run->plan.most_in_flight)
            wait_for_others(thread);
        else
            do_next_task(thread);
    }
    monitor_leave(&run->monitor);
}

static taut_status run_tasks(Run *run, Arena *scratch) {
    const Executor *executor = run->executor;
    run->plan = plan_tasks(run->bound.scan, executor->source, executor->options->threads);
    run->ring = NEW(scratch, Task, run->plan.most_in_flight);
    run->found = NEW(scratch, Position, executor->source->unit_count);
    for (size_t i = 0; run->ring && i < run->plan.most_in_flight; i++)
        arena_adopt(scratch, &run->ring[i].arena);
    size_t thread_count = run->plan.threads;
    Thread *threads = NEW(scratch, Thread, thread_count);
    for (size_t i = 0; threads && i < thread_count; i++) {
        threads[i] = (Thread){.run = run, .reports_progress = i == 0};
        arena_adopt(scratch, &threads[i].worker.arena);
    }
    if (!threads || scratch->failed)
        return FAIL_MEMORY(run->executor->error);
    TRY(find_first_row(&threads[0]));
    monitor_init(&run->monitor);
    run_workers(thread_count, work, threads);
    monitor_destroy(&run->monitor);
    return run->status;
}

static size_t *count_levels(const Design *design, Arena *scratch) {
    size_t count = 0;
    while (design && design_dictionary(design, count))
        count++;
    size_t *levels = NEW(scratch, size_t, count);
    for (size_t i = 0; levels && i < count; i++)
        levels[i] = levels_count(design_dictionary(design, i));
    return levels;
}

/* Undoes what a scan has added to the dictionaries, if that is much. */
static bool forget_new_levels(const Design *design, const size_t *known) {
    enum { MANY = 100 };
    if (!design || design->learnt)
        return false;
    size_t learnt = 0;
    for (size_t i = 0; design_dictionary(design, i); i++)
        learnt += levels_count(design_dictionary(design, i)) - known[i];
    if (learnt <= MANY)
        return false;
    for (size_t i = 0; design_dictionary(design, i); i++)
        levels_truncate(design_dictionary(design, i), known[i]);
    return true;
}

static taut_status find_unit_starts(Executor *executor, Arena *scratch) {
    return executor_run(executor, &(Scan){0}, scratch);
}

static bool needs_unit_starts(const Executor *executor, const Scan *scan) {
    const taut_source *source = executor->source;
    bool numbered = scan->numbered || (scan->design && scan->stage == STAGE_ALL &&
                                       design_needs_row_numbers(scan->design));
    return numbered && !executor->starts && !source->unit_rows && source->unit_count > 1;
}

static taut_status deliver(const Run *run, Scan *scan) {
    Executor *executor = run->executor;
    taut_source *source = executor->source;
    if (source->kind->conclude)
        TRY(source->kind->conclude(source, &run->bound.requests, executor->error));
    if (!executor->starts)
        executor->starts = NEW_COPY(executor->arena, Position, run->found, source->unit_count);
    scan->tally = run->total.tally;
    for (size_t p = 0; p < scan->pass_count; p++)
        scan->passes[p].state = run->total.states[p];
    return arena_check(executor->arena, executor->error);
}

static taut_status run_scan(Executor *executor, Scan *scan, Arena *arena, Arena *scratch) {
    taut_source *source = executor->source;
    taut_error *error = executor->error;
    Run run = {.executor = executor};
    TRY(scan_bind(scan, source, scratch, &run.bound, error));
    if (source->kind->prepare)
        TRY(source->kind->prepare(source, &run.bound.requests, error));
    if (needs_unit_starts(executor, scan))
        TRY(find_unit_starts(executor, scratch));

    size_t *known_levels = count_levels(scan->design, scratch);
    TRY(arena_check(scratch, error));
    executor->scans_run++;
    TRY(states_start(scan, arena, &run.total, error));
    taut_status status = run_tasks(&run, scratch);
    /* A wrong guess reads quoted text as rows, and may overfill a dictionary with it. */
    if (status == TAUT_BAD_DATA && run.any_start_guessed && !scan->short_tasks &&
        forget_new_levels(scan->design, known_levels)) {
        taut_error first = *error;
        if (find_unit_starts(executor, scratch) == TAUT_OK)
            return executor_run(executor, scan, arena);
        *error = first;
    }
    return status ? status : deliver(&run, scan);
}

taut_status executor_run(Executor *executor, Scan *scan, Arena *arena) {
    if (executor->source->kind->run_scan)
        return executor->source->kind->run_scan(executor, scan, arena);
    enum { SMALL_TABLE_UNITS = 16 };
    if (executor->source->unit_count <= SMALL_TABLE_UNITS)
        arenas_keep_heap();
    Arena scratch = {0};
    taut_status status = run_scan(executor, scan, arena, &scratch);
    arena_free(&scratch);
    return status;
}
