/* Nearly all of a sheet is the plainest XML, which takes expat five times as long as this.
 *
 * Names and values are terminated where they stand. Anything unexpected is a failure, for the
 * caller to take to expat. */
#include "workbook_xml.h"

enum { MOST_ATTRIBUTES = 32 };

typedef struct {
    const Archive *archive;
    XmlReader *reader;
    char *next;
    const char *open[MOST_XML_DEPTH]; /* the elements' names */
    int depth;
} PlainXml;

static taut_status give_up(const PlainXml *xml) {
    return archive_fail_damaged(xml->archive, "its XML is not well-formed");
}

/* The second character of each pair is the rarer one. */
bool xml_is_plain(const Heap *document) {
    static const char pairs[][3] = {"<!", "<?", "&#"};
    const char *text = document->bytes;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        for (const char *at = text; *at && (at = strchr(at + 1, pairs[i][1]));)
            if (at[-1] == pairs[i][0])
                return false;
    return strlen(text) == document->length && !strchr(text, '\r');
}

static char *skip_spaces(char *at) {
    while (*at == ' ' || *at == '\n' || *at == '\t')
        at++;
    return at;
}

/* Returns the end of the name, and sets `local` to what follows any prefix. */
static char *skip_name(char *at, const char **local) {
    for (*local = at; (uint8_t)*at > '>' || (*at >= '-' && *at <= ':' && *at != '/'); at++)
        if (*at == ':')
            *local = at + 1;
    return at;
}

/* Lists them as expat does, and returns what follows them; or NULL. */
static char *take_attributes(char *at, const char **attributes) {
    for (size_t count = 0; count < MOST_ATTRIBUTES; count++) {
        char *name = skip_spaces(at);
        attributes[2 * count] = NULL;
        if (*name == '>' || *name == '/')
            return name;
        at = skip_name(name, &(const char *){NULL});
        if (at[0] != '=' || at[1] != '"')
            return NULL;
        *at = '\0';
        attributes[2 * count] = name;
        attributes[2 * count + 1] = at += 2;
        while (*at && *at != '"')
            at++;
        if (!*at)
            return NULL;
        *at++ = '\0';
    }
    return NULL;
}

static taut_status take_start_tag(PlainXml *xml) {
    XmlReader *reader = xml->reader;
    const char *attributes[2 * MOST_ATTRIBUTES];
    const char *name = NULL;
    char *name_end = skip_name(xml->next, &name);
    char *end = take_attributes(name_end, attributes);
    bool empty = end && *end == '/';
    if (!end || end[empty] != '>' || name == name_end || xml->depth == MOST_XML_DEPTH)
        return give_up(xml);
    xml->next = end + empty + 1;
    *name_end = '\0';
    if (!empty)
        xml->open[xml->depth++] = name;
    CHECK(reader->start(reader->context, name, attributes));
    return empty ? reader->end(reader->context, name) : TAUT_OK;
}

static taut_status take_end_tag(PlainXml *xml) {
    const char *name = NULL;
    char *end = skip_name(xml->next, &name);
    if (*end != '>' || xml->depth == 0)
        return give_up(xml);
    *end = '\0';
    xml->next = end + 1;
    return xml_is(name, xml->open[--xml->depth]) ? xml->reader->end(xml->reader->context, name)
                                                 : give_up(xml);
}

static taut_status collect(const PlainXml *xml, const char *text, size_t length) {
    Heap *heap = xml->reader->collecting;
    return heap ? heap_add(xml->archive, heap, text, length) : TAUT_OK;
}

static taut_status take_entity(PlainXml *xml) {
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < sizeof entities / sizeof *entities; i++)
        if (strncmp(xml->next, entities[i], strlen(entities[i])) == 0) {
            xml->next += strlen(entities[i]);
            return collect(xml, &"&<>\"'"[i], 1);
        }
    return give_up(xml);
}

static taut_status take_next(PlainXml *xml) {
    const char *start = xml->next;
    if (*start == '&')
        return take_entity(xml);
    if (*start == '<') {
        xml->next += start[1] == '/' ? 2 : 1;
        return start[1] == '/' ? take_end_tag(xml) : take_start_tag(xml);
    }
    char *end = xml->next;
    while (*end && *end != '<' && *end != '&')
        end++;
    xml->next = end;
    return collect(xml, start, (size_t)(end - start));
}

taut_status xml_read_plain(const Archive *archive, Heap *document, XmlReader *reader) {
    PlainXml xml = {.archive = archive, .reader = reader, .next = document->bytes};
    while (*xml.next)
        CHECK(take_next(&xml));
    return xml.depth == 0 ? TAUT_OK : give_up(&xml);
}
