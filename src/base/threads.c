#include "base/threads.h"

#ifdef __wasi__

#pragma GCC diagnostic ignored "-Wunused-parameter"

void monitor_init(Monitor *monitor) {}
void monitor_destroy(Monitor *monitor) {}
void monitor_enter(Monitor *monitor) {}
void monitor_leave(Monitor *monitor) {}
void monitor_wait_briefly(Monitor *monitor) {}
void monitor_notify(Monitor *monitor) {}

size_t cpus_available(void) {
    return 1;
}

void run_workers(size_t count, void (*work)(void *context, size_t worker), void *context) {
    work(context, 0);
}

#else

#include "base/cpu_quota.h"
#include "base/sizes.h"

#include <sched.h>
#include <time.h>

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

void monitor_wait_briefly(Monitor *monitor) {
    enum { WAIT = 50000000, SECOND = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + WAIT) / SECOND;
    until.tv_nsec = (until.tv_nsec + WAIT) % SECOND;
    (void)pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &until);
}

void monitor_notify(Monitor *monitor) {
    pthread_cond_broadcast(&monitor->changed);
}

static size_t quota;

static void read_quota(void) {
    quota = cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
}

/* The quota takes several files to read, and does not change as the affinity may. */
size_t cpus_available(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    pthread_once(&once, read_quota);
    return size_min((size_t)CPU_COUNT(&allowed), quota);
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
