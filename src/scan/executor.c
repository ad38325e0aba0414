/* Threads draw tasks, each a run of units, and fill a set of states for each. Finished tasks are
 * merged strictly in order, by whichever thread finds the next one ready. Tasks depend on the data
 * and the scan alone, so the result has the same bits on any number of threads.
 *
 * Three arenas are in play. The executor's holds what later scans reuse, the caller's holds this
 * scan's outcome, and `scratch` holds whatever ends with the scan. */
#include "scan/executor.h"

#include "scan/plan.h"
#include "scan/worker.h"

typedef struct {
    Arena arena;
    States states;
    size_t first_unit, end_unit;
    bool start_guessed; /* if so, its rows and lines count from 0 */
    Position end;
    taut_status status;
    taut_error error;
} Task;

typedef struct {
    Executor *executor;
    CombinedScan scan;
    Team team;
    TaskPlan plan;
    Worker *workers;
    Task *ring;      /* the tasks in flight */
    Position *found; /* where each unit starts */
    atomic_bool any_start_guessed;
    atomic_size_t merged;

    /* Belong to the thread that is merging */
    States total;
    Position next; /* where the merged tasks end */
    taut_status status;
} Run;

static Task *task_at(const Run *run, size_t index) {
    return &run->ring[index % run->plan.most_in_flight];
}

/* An arena that grew piecemeal is replaced by one chunk when it is reset, and the C library keeps
 * the pieces. Starting with a chunk that is large enough halves the memory of large states. */
static void empty_task_arena(Arena *arena, size_t state_bytes) {
    arena_expect(arena, state_bytes + state_bytes / 8);
    arena_reset(arena);
}

static taut_status fill_task(Run *run, size_t thread, Task *task, const Position *start) {
    Worker *worker = &run->workers[thread];
    empty_task_arena(&task->arena, run->scan.needs.state_bytes);
    task->start_guessed = !start;
    TRY(states_start(&run->scan, &task->arena, &task->states, &task->error));
    for (size_t unit = task->first_unit; unit < task->end_unit; unit++) {
        /* A wide model's task can take minutes. */
        double share = (double)unit / (double)run->scan.source->unit_count;
        if (unit > task->first_unit && !team_carry_on(&run->team, thread, share))
            return FAIL(&task->error, TAUT_CANCELLED, "cancelled");
        TRY(worker_seek(worker, &run->scan, unit, start, &task->error));
        run->found[unit] = worker->cursor->position;
        TRY(worker_read(worker, &run->scan, &task->states, &task->error));
        task->end = worker->cursor->position;
        start = &task->end;
    }
    return states_finish(&run->scan, &task->states, &task->error);
}

static void run_task(const void *context, size_t index, size_t thread) {
    Run *run = (Run *)context;
    const Executor *executor = run->executor;
    Task *task = task_at(run, index);
    uint64_t units = executor->source->unit_count;
    task->first_unit = (size_t)(index * units / run->plan.tasks);
    task->end_unit = (size_t)((index + 1) * units / run->plan.tasks);
    const Position *start = executor->starts ? &executor->starts[task->first_unit] : NULL;
    if (index == run->merged)
        start = &run->next;
    if (!start)
        run->any_start_guessed = true;
    task->status = fill_task(run, thread, task, start);
}

static taut_status merge_task(Run *run, size_t thread, Task *task) {
    /* An error after a guess may be the guess's fault, and at best has the wrong line. */
    if (task->start_guessed &&
        (task->status || run->found[task->first_unit].offset != run->next.offset))
        task->status = fill_task(run, thread, task, &run->next);
    TRY(task->status);
    if (task->start_guessed) {
        for (size_t unit = task->first_unit; unit < task->end_unit; unit++)
            run->found[unit] = position_advanced(run->found[unit], run->next);
        task->end = position_advanced(task->end, run->next);
    }
    run->next = task->end;
    return states_merge(&run->scan, &run->total, &task->states, &task->error);
}

static bool finish_task(const void *context, size_t index, size_t thread) {
    Run *run = (Run *)context;
    Task *task = task_at(run, index);
    run->status = merge_task(run, thread, task);
    if (run->status)
        *run->executor->error = task->error;
    run->merged++;
    return run->status == TAUT_OK;
}

/* The table's first row, in a larger table's numbering if it is part of one. */
static taut_status find_first_row(Run *run) {
    Executor *executor = run->executor;
    const taut_source *source = executor->source;
    TRY(worker_seek(run->workers, &run->scan, 0, NULL, executor->error));
    run->next = position_advanced(run->workers->cursor->position, executor->origin);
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

static taut_status run_tasks(Run *run, Arena *scratch) {
    Executor *executor = run->executor;
    run->team = (Team){.options = executor->options, .pass = ++executor->scans_run};
    run->plan = plan_tasks(&run->scan, &run->team);
    run->ring = NEW(scratch, Task, run->plan.most_in_flight);
    run->workers = NEW(scratch, Worker, run->plan.threads);
    run->found = NEW(scratch, Position, executor->source->unit_count);
    for (size_t i = 0; run->ring && i < run->plan.most_in_flight; i++)
        arena_adopt(scratch, &run->ring[i].arena);
    for (size_t i = 0; run->workers && i < run->plan.threads; i++)
        arena_adopt(scratch, &run->workers[i].arena);
    if (!run->workers || scratch->failed)
        return FAIL_MEMORY(executor->error);
    TRY(find_first_row(run));
    team_run_in_order(&run->team, (Tasks){run_task, run, run->plan.tasks, run->plan.threads},
                      (InOrder){finish_task, run->plan.most_in_flight});
    return run->status ? run->status : team_check(&run->team, executor->error);
}

/* Undoes what a scan has added to the dictionaries, if that is much. */
static bool forget_new_levels(const Dictionaries *dictionaries) {
    enum { MANY = 100 };
    if (dictionaries_growth(dictionaries) <= MANY)
        return false;
    for (size_t i = 0; i < dictionaries->count; i++)
        levels_truncate(dictionaries->items[i].levels, dictionaries->items[i].known);
    return true;
}

static taut_status find_unit_starts(Executor *executor, Arena *scratch) {
    return executor_run(executor, &(Scan){0}, scratch);
}

static bool lacks_unit_starts(const Executor *executor) {
    const taut_source *source = executor->source;
    return !executor->starts && !source->unit_rows && source->unit_count > 1;
}

static taut_status conclude(const Run *run) {
    Executor *executor = run->executor;
    taut_source *source = executor->source;
    if (source->kind->conclude)
        TRY(source->kind->conclude(source, &run->scan.requests, executor->error));
    if (!executor->starts)
        executor->starts = NEW_COPY(executor->arena, Position, run->found, source->unit_count);
    return arena_check(executor->arena, executor->error);
}

static taut_status run_scan(Executor *executor, const CombinedScan *scan, States *total,
                            Arena *scratch) {
    Arena *arena = total->arena;
    taut_source *source = executor->source;
    taut_error *error = executor->error;
    Run run = {.executor = executor, .scan = *scan};
    TRY(scan_bind(&run.scan, source, scratch, error));
    if (run.scan.needs.numbered && lacks_unit_starts(executor))
        TRY(find_unit_starts(executor, scratch));
    if (source->kind->prepare)
        TRY(source->kind->prepare(source, &run.scan.requests, error));

    Dictionaries dictionaries;
    TRY(scan_dictionaries(&run.scan, scratch, &dictionaries, error));
    TRY(states_start(&run.scan, arena, &run.total, error));
    taut_status status = run_tasks(&run, scratch);
    /* A wrong guess reads quoted text as rows, and may overfill a dictionary with it. A state that
     * grows may have been written out, and cannot be taken back. */
    if (status == TAUT_BAD_DATA && run.any_start_guessed && !run.scan.needs.state_grows &&
        forget_new_levels(&dictionaries)) {
        taut_error first = *error;
        if (find_unit_starts(executor, scratch) == TAUT_OK)
            return run_scan(executor, scan, total, scratch);
        *error = first;
    }
    *total = run.total;
    return status ? status : conclude(&run);
}

taut_status executor_gather(Executor *executor, const CombinedScan *scan, Arena *arena,
                            States *states) {
    enum { SMALL_TABLE_UNITS = 16 };
    if (executor->source->unit_count <= SMALL_TABLE_UNITS)
        arenas_keep_heap();
    Arena scratch = {0};
    *states = (States){.arena = arena};
    taut_status status = run_scan(executor, scan, states, &scratch);
    arena_free(&scratch);
    return status;
}

taut_status executor_run(Executor *executor, Scan *scan, Arena *arena) {
    if (executor->source->kind->run_scan)
        return executor->source->kind->run_scan(executor, scan, arena);
    CombinedScan combined;
    States states;
    TRY(scan_combine(scan, arena, &combined, executor->error));
    TRY(executor_gather(executor, &combined, arena, &states));
    states_deliver(&combined, &states, scan);
    return TAUT_OK;
}

taut_status executor_run_pass(Executor *executor, Pass *pass, Arena *arena) {
    Scan scan = {0};
    scan_add(&scan, pass);
    return executor_run(executor, &scan, arena);
}
