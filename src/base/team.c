#include "base/team.h"

#include "base/sizes.h"
#include "base/threads.h"

#include <math.h>

typedef struct {
    Team *team;
    Tasks tasks;
    atomic_size_t taken;
} Queue;

static void work(void *context, size_t worker) {
    Queue *queue = context;
    Team *team = queue->team;
    const taut_options *options = team->options;
    for (size_t task = 0; !team->cancelled && (task = queue->taken++) < queue->tasks.count;) {
        queue->tasks.run(queue->tasks.context, task, worker);
        if (worker == 0 && options->progress &&
            !options->progress(options->progress_context, team->pass, 1))
            team->cancelled = true;
    }
}

size_t team_workers(const Team *team, double products) {
    const double worth_a_thread = 1 << 21;
    if (!team || products < worth_a_thread)
        return 0;
    return (size_t)fmin(products / worth_a_thread, (double)threads_to_use(team->options->threads));
}

void team_run(Team *team, Tasks tasks) {
    if (tasks.workers > 0)
        run_workers(size_min(tasks.workers, tasks.count), work,
                    &(Queue){.team = team, .tasks = tasks});
    for (size_t task = 0; tasks.workers == 0 && task < tasks.count; task++)
        tasks.run(tasks.context, task, 0);
}
