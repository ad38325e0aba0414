#include "base/long_array.h"

#include "base/system.h"

typedef struct {
    void *start;
    size_t bytes;
} Pages;

static void release(void *opaque) {
    const Pages *pages = opaque;
    pageable_free(pages->start, pages->bytes);
}

void *long_array(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes < HUGE_PAGE)
        return arena_raw(arena, count, size);
    Pages *pages = NEW(arena, Pages, 1);
    if (!pages)
        return NULL;
    *pages = (Pages){pageable_new(bytes), bytes};
    if (!pages->start) {
        arena->failed = arena->wanted_disk = true;
        return NULL;
    }
    return arena_defer(arena, release, pages) ? pages->start : NULL;
}
