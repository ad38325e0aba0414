#include "xlsx/xml.h"

#include "base/ascii.h"

#include <expat.h>

enum {
    MOST_XML_DEPTH = 64,
    MOST_MARKUP_BYTES = 4 << 20, /* in one tag or comment, all of which expat must hold */
    MOST_TEXT_BYTES = 512 << 20,
};

typedef struct {
    XmlReader *reader;
    taut_error *error;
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

size_t xml_index(const char *value) {
    size_t index = 0;
    while (*value == ' ' || *value == '\n' || *value == '\t')
        value++;
    const char *first = value;
    for (; is_digit(*value) && index < UINT32_MAX; value++)
        index = index * 10 + (size_t)(*value - '0');
    return value > first ? index : SIZE_MAX;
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
                            ? FAIL_DAMAGED(parsing->error, "its XML is nested too deeply")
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
    Buffer *collecting = parsing->reader->collecting;
    if (!is_running(parsing) || !collecting)
        return;
    buffer_append(collecting, text, (size_t)length);
    settle(parsing, collecting->length > MOST_TEXT_BYTES
                        ? FAIL_TOO_LARGE(parsing->error)
                        : arena_check(collecting->arena, parsing->error));
}

/* The format forbids these, and with them entities that expand without end. */
static void on_doctype(void *data, const char *name, const char *system, const char *public,
                       int internal) {
    (void)name, (void)system, (void)public, (void)internal;
    Parsing *parsing = data;
    settle(parsing, FAIL_DAMAGED(parsing->error, "its XML declares a document type"));
}

/* Free the parser even after a failure. */
static taut_status start_parsing(Parsing *parsing) {
    parsing->parser = XML_ParserCreate(NULL);
    if (!parsing->parser)
        return FAIL_MEMORY(parsing->error);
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
    return code == XML_ERROR_NO_MEMORY ? FAIL_MEMORY(parsing->error)
                                       : FAIL_DAMAGED(parsing->error, XML_ErrorString(code));
}

static taut_status parse_part(Parsing *parsing, Part *part, Team *team) {
    taut_error *error = parsing->error;
    TRY(start_parsing(parsing));
    uint64_t pending = 0;
    for (size_t count = 1; count > 0 && is_running(parsing);) {
        void *chunk = XML_GetBuffer(parsing->parser, PART_CHUNK_BYTES);
        if (!chunk)
            return FAIL_MEMORY(error);
        TRY(part_read(part, chunk, &count, error));
        if (pending > MOST_MARKUP_BYTES)
            return FAIL_TOO_LARGE(error);
        parsing->advanced = false;
        TRY(judge(parsing, XML_ParseBuffer(parsing->parser, (int)count, count == 0)));
        pending = parsing->advanced ? 0 : pending + count;
        if (!team_carry_on(team, 0, 0))
            return team_check(team, error);
    }
    return TAUT_OK;
}

taut_status xml_read_part(const Archive *archive, const char *name, XmlReader *reader,
                          taut_error *error) {
    Arena scratch = {0};
    Part *part = NULL;
    Parsing parsing = {.reader = reader, .error = error};
    taut_status status = part_open(archive, name, &scratch, &part, error);
    if (status == TAUT_OK)
        status = parse_part(&parsing, part, archive->team);
    XML_ParserFree(parsing.parser);
    arena_free(&scratch);
    return status;
}

taut_status xml_read(Text document, XmlReader *reader, taut_error *error) {
    Parsing parsing = {.reader = reader, .error = error};
    taut_status status = start_parsing(&parsing);
    if (status == TAUT_OK)
        status = judge(&parsing,
                       XML_Parse(parsing.parser, document.bytes, (int)document.length, XML_TRUE));
    XML_ParserFree(parsing.parser);
    return status;
}
