/* All that the library needs from an operating system, beyond C and the POSIX calls that read and
 * write files. A port replaces system.c, which is Linux's, and no other file asks where it runs.
 * The browser's is web/port/system.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

/* ---- Threads -------------------------------------------------------------------------------- */

/* A lock with one condition. What it holds is the port's affair. */
typedef struct {
    _Alignas(max_align_t) unsigned char room[128];
} Monitor;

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

/* ---- Memory --------------------------------------------------------------------------------- */

enum { HUGE_PAGE = 2 << 20 };

/* The most that is worth holding only to save time: a quarter of what the machine, the container
 * and `ulimit -d` allow. */
size_t memory_to_spare(void);

/* Asks for fewer page faults, in the whole huge pages that lie among these bytes. */
void prefer_huge_pages(void *start, size_t bytes);

/* Memory that lies in a file once there is none to spare, or NULL. */
void *pageable_new(size_t bytes);
void pageable_free(void *start, size_t bytes);

/* ---- Files ---------------------------------------------------------------------------------- */

/* These three give a descriptor that child processes do not inherit, or -1 with errno set. */

/* A file in temporary_folder(), to write and read. It has no name, so it ends with its
 * descriptor. */
int open_scratch_file(void);

/* A file in `folder` that has no name until name_file gives it one. Not every system has them. */
int open_unnamed_file(const char *folder);

int copy_descriptor(int fd);

/* Gives 0, or -1 with errno set. */
int name_file(int fd, const char *path);

struct stat;
struct timespec time_modified(const struct stat *status);
