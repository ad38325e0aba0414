#include "base/crew.h"

#include "base/sizes.h"
#include "base/threads.h"

#include <math.h>

typedef struct {
    Crew *crew;
    CrewTasks tasks;
    atomic_size_t taken;
} Queue;

static void work(void *context, size_t worker) {
    Queue *queue = context;
    Crew *crew = queue->crew;
    const taut_options *options = crew->options;
    for (size_t task = 0; !crew->cancelled && (task = queue->taken++) < queue->tasks.count;) {
        queue->tasks.run(queue->tasks.context, task, worker);
        if (worker == 0 && options->progress &&
            !options->progress(options->progress_context, crew->pass, 1))
            crew->cancelled = true;
    }
}

size_t crew_workers(const Crew *crew, double products) {
    const double worth_a_thread = 1 << 21;
    if (!crew || products < worth_a_thread)
        return 0;
    return (size_t)fmin(products / worth_a_thread, (double)threads_to_use(crew->options->threads));
}

void crew_run(Crew *crew, CrewTasks tasks) {
    if (tasks.workers > 0)
        run_workers(size_min(tasks.workers, tasks.count), work,
                    &(Queue){.crew = crew, .tasks = tasks});
    for (size_t task = 0; tasks.workers == 0 && task < tasks.count; task++)
        tasks.run(tasks.context, task, 0);
}
