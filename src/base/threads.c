#include "base/threads.h"

#ifdef __wasi__

#pragma GCC diagnostic ignored "-Wunused-parameter"

void monitor_init(Monitor *monitor) {}
void monitor_destroy(Monitor *monitor) {}
void monitor_enter(Monitor *monitor) {}
void monitor_leave(Monitor *monitor) {}
void monitor_wait(Monitor *monitor) {}
void monitor_notify(Monitor *monitor) {}

size_t threads_to_use(int requested) {
    return 1;
}

void run_workers(size_t count, void (*work)(void *context, size_t worker), void *context) {
    work(context, 0);
}

#else

#include <sched.h>

void monitor_init(Monitor *monitor) {
    *monitor = (Monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

void monitor_destroy(Monitor *monitor) {
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void monitor_enter(Monitor *monitor) {
    pthread_mutex_lock(&monitor->mutex);
}

void monitor_leave(Monitor *monitor) {
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_wait(Monitor *monitor) {
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

void monitor_notify(Monitor *monitor) {
    pthread_cond_broadcast(&monitor->changed);
}

size_t threads_to_use(int requested) {
    cpu_set_t allowed;
    if (requested <= 0)
        requested = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return requested < MOST_THREADS ? (size_t)requested : MOST_THREADS;
}

typedef struct {
    pthread_t thread;
    void (*work)(void *context, size_t worker);
    void *context;
    size_t index;
} Worker;

static void *start_worker(void *argument) {
    const Worker *worker = argument;
    worker->work(worker->context, worker->index);
    return NULL;
}

void run_workers(size_t count, void (*work)(void *context, size_t worker), void *context) {
    Worker workers[MOST_THREADS];
    size_t started = 1;
    for (; started < count && started < MOST_THREADS; started++) {
        Worker *worker = &workers[started];
        *worker = (Worker){.work = work, .context = context, .index = started};
        if (pthread_create(&worker->thread, NULL, start_worker, worker) != 0)
            break;
    }
    work(context, 0);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

#endif
