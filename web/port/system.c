/* The system interface in a browser: one thread, plain memory, and files that host.js holds. What
 * serves only to replace a user's files is left out, as no page can reach it. */
#include "base/system.h"
#include "host.h"

#include <stdlib.h>
#include <sys/stat.h>

/* clang 14 gives wrong numbers: it moves a load that fills a vector past a store to that address.
 */
#if defined(__wasm__) && __clang_major__ < 19
#error "The pages need clang 19 or later: name it with make playground WASM_CC=..."
#endif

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

size_t memory_to_spare(void) {
    return SIZE_MAX;
}

void prefer_huge_pages(void *start, size_t bytes) {}

void *pageable_new(size_t bytes) {
    return malloc(bytes);
}

void pageable_free(void *start, size_t bytes) {
    free(start);
}

int open_scratch_file(void) {
    return host_scratch_file();
}

int copy_descriptor(int fd) {
    return host_copy_descriptor(fd);
}

struct timespec time_modified(const struct stat *status) {
    return status->st_mtim;
}
