/* Memory that is freed all at once. A job, a model and each pass state live in an arena, so most
 * functions have no clean-up path at all.
 *
 * A zeroed Arena is empty. A failed allocation returns NULL and is remembered, so several can be
 * made and then checked together with arena_check. One thread uses an arena at a time. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    struct ArenaChunk *chunks; /* the one being filled comes first */
    struct ArenaDuty *duties;
    bool failed;
    bool wanted_disk; /* what failed was a long array, which may lie in a file */
} Arena;

/* `count` zeroed objects. Allocations of 64 bytes or more start on a cache line. */
#define NEW(arena, Type, count) ((Type *)arena_zeroed(arena, count, sizeof(Type)))

/* The same, left uninitialised. */
#define NEW_RAW(arena, Type, count) ((Type *)arena_raw(arena, count, sizeof(Type)))

#define NEW_COPY(arena, Type, items, count) ((Type *)arena_copy(arena, items, count, sizeof(Type)))

/* Makes room in `items`, an array of `capacity` objects, for `needed`. New room is zeroed. Yields
 * false, with both unchanged, when memory runs out. */
#define RESERVE(arena, items, capacity, needed)                                                    \
    ((needed) <= (capacity) || arena_grow(arena, &(items), &(capacity), needed, sizeof *(items)))

void *arena_raw(Arena *arena, size_t count, size_t size);
void *arena_zeroed(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
bool arena_grow(Arena *arena, void *items_pointer, size_t *capacity, size_t needed, size_t size);

/* Terminated copies. arena_string passes NULL through. */
char *arena_string(Arena *arena, const char *string);
char *arena_text(Arena *arena, Text text);
char *arena_print(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprint(Arena *arena, const char *format, va_list arguments);

/* Has `release(object)` called when the arena is freed, latest first. If memory runs out it is
 * called at once, and the result is false. */
bool arena_defer(Arena *arena, void (*release)(void *), void *object);

/* An arena that lives in its own memory, for a handle; or NULL. */
Arena *arena_new(void);

/* Has `child` freed with `arena`, unless that was done sooner. arena_child makes an empty one. */
bool arena_adopt(Arena *arena, Arena *child);
Arena *arena_child(Arena *arena);

static inline taut_status arena_check(const Arena *arena, taut_error *error) {
    if (arena->failed && arena->wanted_disk)
        return FAIL(error, TAUT_NO_MEMORY,
                    "out of memory\nset TMPDIR to a folder with room for what does not fit");
    return arena->failed ? FAIL_MEMORY(error) : TAUT_OK;
}

/* Gives an empty arena one chunk of that size to start with. It is a hint, which cannot fail. */
void arena_expect(Arena *arena, size_t bytes);

/* Ends every allocation but keeps the memory, which spares the next user its page faults. */
void arena_reset(Arena *arena);

void arena_free(Arena *arena);

/* For small jobs, which programs run many times: the next one then finds its pages mapped. */
void arenas_keep_heap(void);
