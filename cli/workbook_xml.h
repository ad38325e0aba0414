/* Reading the XML of a workbook's parts. */
#pragma once

#include "workbook_archive.h"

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

/* Names are a few bytes long, and there are millions: a call to strcmp would cost more. */
static inline bool xml_is(const char *name, const char *expected) {
    for (; *expected; name++, expected++)
        if (*name != *expected)
            return false;
    return !*name;
}

/* An attribute's value, or "". */
const char *xml_attribute(const char **attributes, const char *name);
