#include "base/arena.h"

#include "base/system.h"

#include <stdlib.h>

/* With TAUT_SEPARATE_ALLOCATIONS each object gets a malloc of its own and of its exact size, so
 * that sanitizers see overruns and tests can make any one allocation fail. */
#ifdef TAUT_SEPARATE_ALLOCATIONS
enum { SHARE_CHUNKS = false };
#else
enum { SHARE_CHUNKS = true };
#endif

enum { SMALL_ALIGNMENT = 16, FIRST_CHUNK = 16 << 10, LARGEST_CHUNK = 1 << 20 };

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size, used;
    _Alignas(SMALL_ALIGNMENT) char bytes[];
} ArenaChunk;

typedef struct ArenaDuty {
    struct ArenaDuty *next;
    void (*release)(void *);
    void *object;
} ArenaDuty;

static void *take(ArenaChunk *chunk, size_t bytes) {
    size_t alignment = SHARE_CHUNKS && bytes >= CACHE_LINE ? CACHE_LINE : SMALL_ALIGNMENT;
    size_t start = chunk->used + (-(uintptr_t)(chunk->bytes + chunk->used) & (alignment - 1));
    if (start > chunk->size || bytes > chunk->size - start)
        return NULL;
    chunk->used = start + bytes;
    return chunk->bytes + start;
}

static ArenaChunk *add_chunk(Arena *arena, size_t size) {
    ArenaChunk *chunk = malloc(sizeof *chunk + size);
    if (chunk) {
        *chunk = (ArenaChunk){.next = arena->chunks, .size = size};
        arena->chunks = chunk;
        /* A wide model's matrices would otherwise spend longer on page faults than on merging. */
        if (size >= 2 * HUGE_PAGE)
            prefer_huge_pages(chunk->bytes, size);
    }
    return chunk;
}

static size_t next_chunk_size(const Arena *arena, size_t bytes) {
    if (!SHARE_CHUNKS)
        return bytes;
    size_t size = arena->chunks ? 2 * arena->chunks->size : FIRST_CHUNK;
    if (size > LARGEST_CHUNK)
        size = LARGEST_CHUNK;
    return bytes + CACHE_LINE > size ? bytes + CACHE_LINE : size;
}

void *arena_raw(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    void *memory = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX / 2) {
        if (SHARE_CHUNKS && arena->chunks)
            memory = take(arena->chunks, bytes);
        if (!memory && add_chunk(arena, next_chunk_size(arena, bytes)))
            memory = take(arena->chunks, bytes);
    }
    arena->failed |= !memory;
    return memory;
}

void *arena_zeroed(Arena *arena, size_t count, size_t size) {
    void *memory = arena_raw(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *memory = arena_raw(arena, count, size);
    return memory && count ? memcpy(memory, items, count * size) : memory;
}

bool arena_grow(Arena *arena, void *items_pointer, size_t *capacity, size_t needed, size_t size) {
    size_t larger = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *grown = arena_zeroed(arena, larger, size);
    if (!grown)
        return false;
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    if (*capacity)
        memcpy(grown, items, *capacity * size);
    memcpy(items_pointer, &grown, sizeof grown);
    *capacity = larger;
    return true;
}

char *arena_text(Arena *arena, Text text) {
    char *copy = NEW(arena, char, text.length + 1);
    return copy && text.length ? memcpy(copy, text.bytes, text.length) : copy;
}

char *arena_string(Arena *arena, const char *string) {
    return string ? arena_text(arena, text_of(string)) : NULL;
}

char *arena_vprint(Arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t capacity = (size_t)vprint_to(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = NEW_RAW(arena, char, capacity);
    if (text)
        vprint_to(text, capacity, format, arguments);
    return text;
}

char *arena_print(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprint(arena, format, arguments);
    va_end(arguments);
    return text;
}

bool arena_defer(Arena *arena, void (*release)(void *), void *object) {
    ArenaDuty *duty = NEW_RAW(arena, ArenaDuty, 1);
    if (!duty) {
        release(object);
        return false;
    }
    *duty = (ArenaDuty){arena->duties, release, object};
    arena->duties = duty;
    return true;
}

Arena *arena_new(void) {
    Arena first = {0};
    Arena *arena = NEW(&first, Arena, 1);
    if (arena)
        *arena = first;
    else
        arena_free(&first);
    return arena;
}

static void free_child(void *child) {
    arena_free(child);
}

bool arena_adopt(Arena *arena, Arena *child) {
    return arena_defer(arena, free_child, child);
}

Arena *arena_child(Arena *arena) {
    Arena *child = NEW(arena, Arena, 1);
    return child && arena_adopt(arena, child) ? child : NULL;
}

static void run_duties(Arena *arena) {
    for (ArenaDuty *duty = arena->duties; duty; duty = duty->next)
        duty->release(duty->object);
    arena->duties = NULL;
}

void arena_expect(Arena *arena, size_t bytes) {
    if (SHARE_CHUNKS && !arena->chunks && bytes > FIRST_CHUNK)
        add_chunk(arena, bytes);
}

void arena_reset(Arena *arena) {
    if (SHARE_CHUNKS && arena->chunks && !arena->chunks->next) {
        run_duties(arena);
        arena->chunks->used = 0;
        arena->failed = arena->wanted_disk = false;
        return;
    }
    size_t total = 0;
    for (ArenaChunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        total += chunk->size;
    arena_free(arena);
    arena_expect(arena, total);
}

void arena_free(Arena *arena) {
    run_duties(arena);
    /* An arena may live inside one of its own chunks. */
    ArenaChunk *chunk = arena->chunks;
    *arena = (Arena){0};
    while (chunk) {
        ArenaChunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

/* glibc returns free memory to the system once there is twice as much as the largest block that it
 * has seen freed: see M_MMAP_THRESHOLD in mallopt(3). Faulting it in again took twice as long as
 * fitting a thousand rows. Unlike mallopt, this leaves a program's own settings in force. */
void arenas_keep_heap(void) {
    void *volatile block = SHARE_CHUNKS ? malloc(8 << 20) : NULL;
    free(block);
}
