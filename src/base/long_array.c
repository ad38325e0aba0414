#include "base/long_array.h"

#ifdef __wasi__

void *long_array(Arena *arena, size_t count, size_t size) {
    return arena_raw(arena, count, size);
}

#else

#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, MOST_IN_MEMORY = 128 << 20 };

typedef struct {
    void *start;
    size_t bytes;
} Mapping;

static void unmap(void *opaque) {
    const Mapping *mapping = opaque;
    munmap(mapping->start, mapping->bytes);
}

/* The file's blocks are claimed first, since a full disk would otherwise be a signal. */
static void *map_file(size_t bytes) {
    int fd = -1;
    void *start = MAP_FAILED;
    if (open_temporary_file(&fd) == 0 && posix_fallocate(fd, 0, (off_t)bytes) == 0)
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

void *long_array(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes < HUGE_PAGE)
        return arena_raw(arena, count, size);
    Mapping *mapping = NEW(arena, Mapping, 1);
    if (!mapping)
        return NULL;
    *mapping = (Mapping){bytes > MOST_IN_MEMORY ? map_file(bytes) : map_memory(bytes), bytes};
    arena->failed |= mapping->start == MAP_FAILED;
    return mapping->start != MAP_FAILED && arena_defer(arena, unmap, mapping) ? mapping->start
                                                                              : NULL;
}

#endif
