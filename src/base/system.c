/* The system interface on Linux. */
#include "base/system.h"

#include "base/file.h"
#include "base/quota.h"
#include "base/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const ControlGroups OWN_GROUPS = {"/proc/self/cgroup", "/sys/fs/cgroup"};

/* ---- Threads -------------------------------------------------------------------------------- */

typedef struct __attribute__((may_alias)) {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} MonitorParts;

_Static_assert(sizeof(MonitorParts) <= sizeof(Monitor), "give a Monitor more room");

static MonitorParts *parts_of(Monitor *monitor) {
    return (MonitorParts *)monitor;
}

void monitor_init(Monitor *monitor) {
    *parts_of(monitor) = (MonitorParts){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

void monitor_destroy(Monitor *monitor) {
    pthread_cond_destroy(&parts_of(monitor)->changed);
    pthread_mutex_destroy(&parts_of(monitor)->mutex);
}

void monitor_enter(Monitor *monitor) {
    pthread_mutex_lock(&parts_of(monitor)->mutex);
}

void monitor_leave(Monitor *monitor) {
    pthread_mutex_unlock(&parts_of(monitor)->mutex);
}

void monitor_wait_briefly(Monitor *monitor) {
    enum { WAIT = 50000000, SECOND = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + WAIT) / SECOND;
    until.tv_nsec = (until.tv_nsec + WAIT) % SECOND;
    (void)pthread_cond_timedwait(&parts_of(monitor)->changed, &parts_of(monitor)->mutex, &until);
}

void monitor_notify(Monitor *monitor) {
    pthread_cond_broadcast(&parts_of(monitor)->changed);
}

static size_t cpu_limit;

static void read_cpu_limit(void) {
    cpu_limit = cpu_quota(OWN_GROUPS);
}

/* The quota takes several files to read, and does not change as the affinity may. */
size_t cpus_available(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    pthread_once(&once, read_cpu_limit);
    return size_min((size_t)CPU_COUNT(&allowed), cpu_limit);
}

typedef struct {
    pthread_t thread;
    void (*work)(void *context, size_t worker);
    void *context;
    size_t index;
    const cpu_set_t *allowed;
} Worker;

static void *start_worker(void *argument) {
    const Worker *worker = argument;
    sched_setaffinity(0, sizeof *worker->allowed, worker->allowed);
    worker->work(worker->context, worker->index);
    return NULL;
}

/* Linux often queues a new thread behind its parent, for milliseconds, while another CPU is idle.
 * So it starts elsewhere if it can, and from then on may run anywhere. */
static bool create_worker(Worker *worker) {
    cpu_set_t elsewhere = *worker->allowed;
    CPU_CLR((size_t)sched_getcpu(), &elsewhere);
    pthread_attr_t placed;
    pthread_attr_init(&placed);
    pthread_attr_setaffinity_np(&placed, sizeof elsewhere, &elsewhere);
    int failure = pthread_create(&worker->thread, &placed, start_worker, worker);
    pthread_attr_destroy(&placed);
    return !failure || pthread_create(&worker->thread, NULL, start_worker, worker) == 0;
}

void run_workers(size_t count, void (*work)(void *context, size_t worker), void *context) {
    Worker workers[MOST_THREADS];
    cpu_set_t allowed = {0};
    if (count > 1)
        sched_getaffinity(0, sizeof allowed, &allowed);
    size_t started = 1;
    for (; started < count && started < MOST_THREADS; started++) {
        workers[started] =
            (Worker){.work = work, .context = context, .index = started, .allowed = &allowed};
        if (!create_worker(&workers[started]))
            break;
    }
    work(context, 0);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

/* ---- Memory --------------------------------------------------------------------------------- */

static size_t memory_limit;

static void read_memory_limit(void) {
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit data = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_DATA, &data);
    memory_limit = size_min(size_min(installed, data.rlim_cur), memory_quota(OWN_GROUPS));
}

size_t memory_to_spare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_memory_limit);
    return memory_limit / 4;
}

void prefer_huge_pages(void *start, size_t bytes) {
    size_t skipped = -(uintptr_t)start & (HUGE_PAGE - 1);
    if (bytes >= skipped + HUGE_PAGE)
        madvise((char *)start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* The file's blocks are claimed first, since a full disk would otherwise be a signal. */
static void *map_file(size_t bytes) {
    int fd = open_scratch_file();
    void *start = MAP_FAILED;
    if (fd >= 0 && posix_fallocate(fd, 0, (off_t)bytes) == 0)
        start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (fd >= 0)
        close(fd);
    return start;
}

static void *map_memory(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED)
        madvise(start, bytes, MADV_HUGEPAGE);
    return start;
}

static atomic_size_t pageable_bytes; /* of all jobs, wherever they lie */

void *pageable_new(size_t bytes) {
    void *start = pageable_bytes + bytes > memory_to_spare() ? map_file(bytes) : map_memory(bytes);
    if (start == MAP_FAILED)
        return NULL;
    pageable_bytes += bytes;
    return start;
}

void pageable_free(void *start, size_t bytes) {
    munmap(start, bytes);
    pageable_bytes -= bytes;
}

/* ---- Files ---------------------------------------------------------------------------------- */

int open_scratch_file(void) {
    int fd = open(temporary_folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    /* Some file systems cannot make a file without a name. */
    char path[PATH_MAX];
    print_to(path, sizeof path, "%s/taut-XXXXXX", temporary_folder());
    fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0 || unlink(path) == 0)
        return fd;
    int number = errno;
    close(fd);
    errno = number;
    return -1;
}

int open_unnamed_file(const char *folder) {
    bool can_be_named = access("/proc/self/fd", X_OK) == 0;
    return can_be_named ? open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666) : -1;
}

int copy_descriptor(int fd) {
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

int name_file(int fd, const char *path) {
    char link[32];
    print_to(link, sizeof link, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

struct timespec time_modified(const struct stat *status) {
    return status->st_mtim;
}
