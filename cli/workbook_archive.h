/* A workbook's container: a zip archive of XML parts (ECMA-376, part 2). */
#pragma once

#include "terminal.h"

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

/* Elements and attributes go by their local names, whatever their namespaces. */
typedef struct {
    void *context;
    taut_status (*start)(void *context, const char *name, const char **attributes);
    taut_status (*end)(void *context, const char *name); /* optional */
    Heap *collecting; /* where character data goes; the handlers set and clear it */
    bool finished;    /* set by a handler that needs no more */
} XmlReader;

taut_status archive_read(const Archive *archive, const char *part, XmlReader *reader);

/* An attribute's value, or "". */
const char *xml_attribute(const char **attributes, const char *name);
