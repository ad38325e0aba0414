/* Reading the XML of a workbook's parts. */
#pragma once

#include "base/buffer.h"
#include "xlsx/archive.h"

/* Elements and attributes go by their local names, whatever their namespaces. */
typedef struct {
    void *context;
    taut_status (*start)(void *context, const char *name, const char **attributes);
    taut_status (*end)(void *context, const char *name); /* optional */
    Buffer *collecting; /* where character data goes; the handlers set and clear it */
    bool finished;      /* set by a handler that needs no more */
} XmlReader;

/* Call it on the thread that opens the source, since it reports progress. */
taut_status xml_read_part(const Archive *archive, const char *name, XmlReader *reader,
                          taut_error *error);

/* The same for a document in memory. */
taut_status xml_read(Text document, XmlReader *reader, taut_error *error);

/* Names are a few bytes long, and there are millions: a call to strcmp would cost more. */
static inline bool xml_is(const char *name, const char *expected) {
    for (; *expected; name++, expected++)
        if (*name != *expected)
            return false;
    return !*name;
}

/* An attribute's value, or "". */
const char *xml_attribute(const char **attributes, const char *name);

/* Whether a value is one of XML's two spellings of true. */
static inline bool xml_is_true(const char *value) {
    return xml_is(value, "1") || xml_is(value, "true");
}

/* A value as a whole number or, if it is none, as one that no list reaches. */
size_t xml_index(const char *value);

/* Follows the text of a string item, which may come in runs, and with a pronunciation to ignore.
 * Call it at the start and the end of every element. */
static inline void follow_rich_text(XmlReader *reader, Buffer *text, bool *phonetic,
                                    const char *name, bool start) {
    if (xml_is(name, "rPh"))
        *phonetic = start;
    if (xml_is(name, "t"))
        reader->collecting = start && !*phonetic ? text : NULL;
}
