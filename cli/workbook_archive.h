/* A workbook's container: a zip archive of XML parts (ECMA-376, part 2). */
#pragma once

#include "terminal.h"

#include <string.h>

/* Bytes that grow at the end. There is always a terminator after them, once any were added. */
typedef struct {
    char *bytes;
    size_t length, capacity;
} Heap;

typedef struct {
    const char *path;
    taut_error *error;
    void *zip;           /* minizip's */
    uint64_t most_bytes; /* that a part, or the table made from it, may expand to */
} Archive;

taut_status archive_open(Archive *archive);
void archive_close(Archive *archive);
bool archive_has(const Archive *archive, const char *part);

taut_status archive_fail_damaged(const Archive *archive, const char *how);
taut_status archive_fail_too_large(const Archive *archive);
taut_status archive_fail_to_copy(const Archive *archive, int number); /* an errno value */
taut_status archive_fail_memory(const Archive *archive);

/* Makes room for `length` bytes more, and a terminator. */
taut_status heap_reserve(const Archive *archive, Heap *heap, size_t length);

static inline taut_status heap_add(const Archive *archive, Heap *heap, const void *bytes,
                                   size_t length) {
    if (length >= heap->capacity - heap->length)
        CHECK(heap_reserve(archive, heap, length));
    memcpy(heap->bytes + heap->length, bytes, length);
    heap->length += length;
    heap->bytes[heap->length] = '\0';
    return TAUT_OK;
}

/* A part, as it is decompressed. An archive has one open at a time. */
typedef struct Part Part;

enum { PART_CHUNK_BYTES = 128 << 10 };

taut_status part_open(const Archive *archive, const char *name, Part **part);
void part_close(Part *part);

/* Reads up to PART_CHUNK_BYTES. The count is 0 only at the end. */
taut_status part_read(Part *part, void *chunk, size_t *count);
