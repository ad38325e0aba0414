#include "workbook_xml.h"

#include <expat.h>

enum { MOST_XML_DEPTH = 64 };
enum { MOST_MARKUP_BYTES = 4 << 20 }; /* in one tag or comment, all of which expat must hold */

typedef struct {
    const Archive *archive;
    XmlReader *reader;
    XML_Parser parser;
    taut_status status;
    int depth;
    bool advanced; /* some handler was called for the latest chunk */
} Parsing;

static const char *local_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

const char *xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (xml_is(local_name(attributes[0]), name) && strncmp(attributes[0], "xmlns", 5) != 0)
            return attributes[1];
    return "";
}

/* Expat may call a handler or two after it is told to stop. */
static bool is_running(Parsing *parsing) {
    parsing->advanced = true;
    return parsing->status == TAUT_OK && !parsing->reader->finished;
}

static void settle(Parsing *parsing, taut_status status) {
    parsing->status = status;
    if (!is_running(parsing))
        XML_StopParser(parsing->parser, XML_FALSE);
}

static void on_start(void *data, const char *name, const char **attributes) {
    Parsing *parsing = data;
    XmlReader *reader = parsing->reader;
    if (is_running(parsing))
        settle(parsing, ++parsing->depth > MOST_XML_DEPTH
                            ? archive_fail_damaged(parsing->archive, "its XML is nested too deeply")
                            : reader->start(reader->context, local_name(name), attributes));
}

static void on_end(void *data, const char *name) {
    Parsing *parsing = data;
    XmlReader *reader = parsing->reader;
    parsing->depth--;
    if (is_running(parsing) && reader->end)
        settle(parsing, reader->end(reader->context, local_name(name)));
}

static void on_text(void *data, const char *text, int length) {
    Parsing *parsing = data;
    if (is_running(parsing) && parsing->reader->collecting)
        settle(parsing,
               heap_add(parsing->archive, parsing->reader->collecting, text, (size_t)length));
}

/* The format forbids these, and with them entities that expand without end. */
static void on_doctype(void *data, const char *name, const char *system, const char *public,
                       int internal) {
    (void)name, (void)system, (void)public, (void)internal;
    Parsing *parsing = data;
    settle(parsing, archive_fail_damaged(parsing->archive, "its XML declares a document type"));
}

/* Free the parser even after a failure. */
static taut_status start_parsing(Parsing *parsing) {
    parsing->parser = XML_ParserCreate(NULL);
    if (!parsing->parser)
        return archive_fail_memory(parsing->archive);
    XML_SetUserData(parsing->parser, parsing);
    XML_SetElementHandler(parsing->parser, on_start, on_end);
    XML_SetCharacterDataHandler(parsing->parser, on_text);
    XML_SetStartDoctypeDeclHandler(parsing->parser, on_doctype);
    return TAUT_OK;
}

static taut_status judge(Parsing *parsing, enum XML_Status outcome) {
    if (outcome == XML_STATUS_OK || !is_running(parsing))
        return parsing->status;
    enum XML_Error code = XML_GetErrorCode(parsing->parser);
    return code == XML_ERROR_NO_MEMORY
               ? archive_fail_memory(parsing->archive)
               : archive_fail_damaged(parsing->archive, XML_ErrorString(code));
}

static taut_status parse_part(Parsing *parsing, Part *part) {
    CHECK(start_parsing(parsing));
    uint64_t pending = 0;
    for (size_t count = 1; count > 0 && is_running(parsing);) {
        void *chunk = XML_GetBuffer(parsing->parser, PART_CHUNK_BYTES);
        if (!chunk)
            return archive_fail_memory(parsing->archive);
        CHECK(part_read(part, chunk, &count));
        if (pending > MOST_MARKUP_BYTES)
            return archive_fail_too_large(parsing->archive);
        parsing->advanced = false;
        CHECK(judge(parsing, XML_ParseBuffer(parsing->parser, (int)count, count == 0)));
        pending = parsing->advanced ? 0 : pending + count;
    }
    return TAUT_OK;
}

taut_status archive_read(const Archive *archive, const char *name, XmlReader *reader) {
    Part *part = NULL;
    CHECK(part_open(archive, name, &part));
    Parsing parsing = {.archive = archive, .reader = reader};
    taut_status status = parse_part(&parsing, part);
    XML_ParserFree(parsing.parser);
    part_close(part);
    return status;
}

taut_status xml_read(const Archive *archive, const Heap *document, XmlReader *reader) {
    Parsing parsing = {.archive = archive, .reader = reader};
    taut_status status = start_parsing(&parsing);
    if (status == TAUT_OK)
        status = judge(&parsing,
                       XML_Parse(parsing.parser, document->bytes, (int)document->length, XML_TRUE));
    XML_ParserFree(parsing.parser);
    return status;
}
