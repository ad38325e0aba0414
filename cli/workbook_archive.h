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
    struct zip *zip;
    uint64_t most_bytes; /* that a part, or the table made from it, may expand to */
} Archive;

taut_status archive_open(Archive *archive);
void archive_close(Archive *archive);
bool archive_has(const Archive *archive, const char *part);

taut_status archive_fail_damaged(const Archive *archive, const char *how);
taut_status archive_fail_too_large(const Archive *archive);
taut_status archive_fail_to_copy(const Archive *archive, int number); /* an errno value */
taut_status archive_fail_memory(const Archive *archive);

taut_status heap_add(const Archive *archive, Heap *heap, const void *bytes, size_t length);

/* A part, as it is decompressed. */
typedef struct {
    const Archive *archive;
    struct zip_file *file;
    uint64_t total; /* bytes so far */
} Part;

enum { PART_CHUNK_BYTES = 128 << 10 };

taut_status part_open(const Archive *archive, const char *name, Part *part);
void part_close(Part *part);

/* Reads up to PART_CHUNK_BYTES. The count is 0 only at the end. */
taut_status part_read(Part *part, void *chunk, size_t *count);

/* Elements and attributes go by their local names, whatever their namespaces. */
typedef struct {
    void *context;
    taut_status (*start)(void *context, const char *name, const char **attributes);
    taut_status (*end)(void *context, const char *name); /* optional */
    Heap *collecting; /* where character data goes; the handlers set and clear it */
    bool finished;    /* set by a handler that needs no more */
} XmlReader;

taut_status archive_read(const Archive *archive, const char *name, XmlReader *reader);

/* The same for a document in memory. */
taut_status xml_read(const Archive *archive, const Heap *document, XmlReader *reader);

/* Most names differ at once, and then there is no call. */
static inline bool xml_is(const char *name, const char *expected) {
    return name[0] == expected[0] && (!name[0] || strcmp(name + 1, expected + 1) == 0);
}

/* An attribute's value, or "". */
const char *xml_attribute(const char **attributes, const char *name);
