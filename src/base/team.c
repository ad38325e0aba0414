#include "base/team.h"

#include "base/sizes.h"
#include "base/system.h"

#include <math.h>

typedef struct {
    Team *team;
    Tasks tasks;
    InOrder order;

    Monitor monitor; /* guards the rest */
    size_t started, finished;
    bool finishing;            /* some worker is at it */
    bool ran[MOST_UNFINISHED]; /* by task, as a ring */
} Queue;

size_t team_size(const Team *team) {
    int requested = team->options->threads;
    return size_min(requested > 0 ? (size_t)requested : cpus_available(), MOST_THREADS);
}

size_t team_workers(const Team *team, double products) {
    const double worth_a_thread = 1 << 21;
    if (!team || products < worth_a_thread)
        return 0;
    return (size_t)fmin(products / worth_a_thread, (double)team_size(team));
}

bool team_carry_on(Team *team, size_t worker, double share) {
    const taut_options *options = team->options;
    if (worker == 0 && options->progress && !team->cancelled) {
        team->share = fmax(team->share, share);
        team->cancelled = !options->progress(options->progress_context, team->pass, team->share);
    }
    return !team->cancelled && !team->stopping;
}

/* These three are called inside the monitor. */

static void finish_in_order(Queue *queue, size_t worker) {
    Team *team = queue->team;
    queue->finishing = true;
    while (!team->stopping && !team->cancelled && queue->ran[queue->finished % MOST_UNFINISHED]) {
        size_t task = queue->finished;
        monitor_leave(&queue->monitor);
        team->stopping = !queue->order.finish(queue->tasks.context, task, worker);
        monitor_enter(&queue->monitor);
        queue->ran[queue->finished++ % MOST_UNFINISHED] = false;
        monitor_notify(&queue->monitor);
    }
    queue->finishing = false;
}

static void run_next(Queue *queue, size_t worker) {
    size_t task = queue->started++;
    monitor_leave(&queue->monitor);
    queue->tasks.run(queue->tasks.context, task, worker);
    monitor_enter(&queue->monitor);
    if (!queue->order.finish) {
        queue->finished++;
        return;
    }
    queue->ran[task % MOST_UNFINISHED] = true;
    if (!queue->finishing)
        finish_in_order(queue, worker);
}

static bool check_in(Queue *queue, size_t worker) {
    double share = (double)queue->finished / (double)queue->tasks.count;
    monitor_leave(&queue->monitor);
    bool carry_on = team_carry_on(queue->team, worker, share);
    monitor_enter(&queue->monitor);
    return carry_on;
}

/* The caller's own thread stays to the end, since only it can learn of a cancellation. */
static void work(void *context, size_t worker) {
    Queue *queue = context;
    size_t count = queue->tasks.count;
    monitor_enter(&queue->monitor);
    while ((worker == 0 ? queue->finished : queue->started) < count) {
        if (queue->started < count &&
            queue->started - queue->finished < queue->order.most_unfinished)
            run_next(queue, worker);
        else
            monitor_wait_briefly(&queue->monitor);
        if (!check_in(queue, worker))
            break;
    }
    monitor_notify(&queue->monitor);
    monitor_leave(&queue->monitor);
}

void team_run_in_order(Team *team, Tasks tasks, InOrder order) {
    if (team->cancelled)
        return;
    Queue queue = {.team = team, .tasks = tasks, .order = order};
    if (order.finish)
        queue.order.most_unfinished = size_min(order.most_unfinished, MOST_UNFINISHED);
    monitor_init(&queue.monitor);
    run_workers(size_min(tasks.workers, tasks.count), work, &queue);
    monitor_destroy(&queue.monitor);
    team->stopping = false;
}

void team_run(Team *team, Tasks tasks) {
    if (tasks.workers > 0)
        team_run_in_order(team, tasks, (InOrder){.most_unfinished = SIZE_MAX});
    for (size_t task = 0; tasks.workers == 0 && task < tasks.count; task++)
        tasks.run(tasks.context, task, 0);
}
