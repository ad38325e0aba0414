#include "base/crew.h"

#include "base/sizes.h"
#include "base/threads.h"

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
        queue->tasks.run(queue->tasks.context, task);
        if (worker == 0 && options->progress &&
            !options->progress(options->progress_context, crew->pass, 1))
            crew->cancelled = true;
    }
}

void crew_run(Crew *crew, CrewTasks tasks) {
    const double worth_a_thread = 1 << 21;
    size_t useful = size_min(tasks.count, (size_t)(tasks.products / worth_a_thread));
    if (crew && useful > 0) {
        size_t threads = size_min(useful, threads_to_use(crew->options->threads));
        run_workers(threads, work, &(Queue){.crew = crew, .tasks = tasks});
        return;
    }
    for (size_t task = 0; task < tasks.count; task++)
        tasks.run(tasks.context, task);
}
