/* What team.h needs from the system. WebAssembly has no threads: there, one worker does it all. */
#pragma once

#include <stddef.h>

#ifdef __wasi__
typedef struct {
    char unused;
} Monitor;
#else
#include <pthread.h>

/* A lock with one condition. */
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} Monitor;
#endif

void monitor_init(Monitor *monitor);
void monitor_destroy(Monitor *monitor);
void monitor_enter(Monitor *monitor);
void monitor_leave(Monitor *monitor);
void monitor_wait_briefly(Monitor *monitor); /* until notified, or for 50 ms */
void monitor_notify(Monitor *monitor);

enum { MOST_THREADS = 256 };

/* How many this process may use, by its affinity and by its container's quota. */
size_t cpus_available(void);

/* Runs `work` on up to `count` threads and waits for them. Worker 0 is the calling thread. Threads
 * that cannot be started are done without, so workers must draw their tasks from a shared queue. */
void run_workers(size_t count, void (*work)(void *context, size_t worker), void *context);
