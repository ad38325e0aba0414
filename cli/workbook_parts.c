#include "workbook_parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Which part is which -------------------------------------------------------------------- */

typedef struct {
    Workbook *workbook;
    char folder[PART_NAME_BYTES]; /* that targets are relative to */
    char book[PART_NAME_BYTES], strings[PART_NAME_BYTES], styles[PART_NAME_BYTES];
} Contents;

static char *part_for(Contents *contents, const char *kind, const char *id) {
    if (xml_is(kind, "/officeDocument"))
        return contents->book;
    if (xml_is(kind, "/sharedStrings"))
        return contents->strings;
    if (xml_is(kind, "/styles"))
        return contents->styles;
    Workbook *workbook = contents->workbook;
    for (size_t i = 0; i < workbook->sheet_count && xml_is(kind, "/worksheet"); i++)
        if (xml_is(workbook->sheets[i].id, id) && !*workbook->sheets[i].part)
            return workbook->sheets[i].part;
    return NULL;
}

static taut_status start_relationship(void *context, const char *name, const char **attributes) {
    Contents *contents = context;
    const char *kind = strrchr(xml_attribute(attributes, "Type"), '/');
    const char *target = xml_attribute(attributes, "Target");
    char *part = xml_is(name, "Relationship") && kind
                     ? part_for(contents, kind, xml_attribute(attributes, "Id"))
                     : NULL;
    bool absolute = *target == '/';
    if (part && snprintf(part, PART_NAME_BYTES, "%s%s", absolute ? "" : contents->folder,
                         target + absolute) >= PART_NAME_BYTES)
        return archive_fail_damaged(&contents->workbook->archive, "a part's name is too long");
    return TAUT_OK;
}

static taut_status start_in_book(void *context, const char *name, const char **attributes) {
    Workbook *workbook = context;
    if (xml_is(name, "workbookPr") && *xml_attribute(attributes, "date1904"))
        workbook->counts_from_1904 = strchr("1t", *xml_attribute(attributes, "date1904"));
    if (!xml_is(name, "sheet"))
        return TAUT_OK;
    if (workbook->sheet_count == MOST_SHEETS)
        return archive_fail_too_large(&workbook->archive);
    Sheet *sheet = &workbook->sheets[workbook->sheet_count++];
    snprintf(sheet->name, sizeof sheet->name, "%s", xml_attribute(attributes, "name"));
    snprintf(sheet->id, sizeof sheet->id, "%s", xml_attribute(attributes, "id"));
    const char *state = xml_attribute(attributes, "state");
    sheet->hidden = *state && !xml_is(state, "visible");
    return TAUT_OK;
}

static taut_status read_contents(Contents *contents) {
    const Archive *archive = &contents->workbook->archive;
    XmlReader relationships = {contents, .start = start_relationship};
    if (archive_has(archive, "_rels/.rels"))
        CHECK(archive_read(archive, "_rels/.rels", &relationships));
    const char *suffix = strrchr(contents->book, '.');
    if (suffix && xml_is(suffix, ".xml"))
        CHECK(archive_read(archive, contents->book,
                           &(XmlReader){contents->workbook, .start = start_in_book}));
    if (contents->workbook->sheet_count == 0)
        return REFUSE(
            archive->error, TAUT_BAD_DATA,
            "unzip it or, if it is a spreadsheet (.ods, .xlsb, .numbers), save it as .xlsx or CSV",
            "%s: this is a zip archive, but not an .xlsx workbook", archive->path);

    const char *slash = strrchr(contents->book, '/');
    size_t folder = slash ? (size_t)(slash + 1 - contents->book) : 0;
    memcpy(contents->folder, contents->book, folder);
    char part[3 * PART_NAME_BYTES];
    snprintf(part, sizeof part, "%s_rels/%s.rels", contents->folder, contents->book + folder);
    return archive_read(archive, part, &relationships);
}

/* ---- Shared strings ------------------------------------------------------------------------- */

typedef struct {
    Workbook *workbook;
    XmlReader reader;
    bool phonetic;
} Strings;

static taut_status start_in_strings(void *context, const char *name, const char **attributes) {
    (void)attributes;
    Strings *strings = context;
    Workbook *workbook = strings->workbook;
    follow_rich_text(&strings->reader, &workbook->strings, &strings->phonetic, name, true);
    if (!xml_is(name, "si"))
        return TAUT_OK;
    CHECK(heap_add(&workbook->archive, &workbook->strings, "", 1));
    uint32_t start = (uint32_t)workbook->strings.length;
    return heap_add(&workbook->archive, &workbook->string_starts, &start, sizeof start);
}

static taut_status end_in_strings(void *context, const char *name) {
    Strings *strings = context;
    follow_rich_text(&strings->reader, NULL, &strings->phonetic, name, false);
    return TAUT_OK;
}

/* ---- Styles --------------------------------------------------------------------------------- */

enum { FORMAT_IDS = 1 << 16 };

typedef struct {
    Workbook *workbook;
    bool in_formats, in_cell_styles;
    uint8_t displays[FORMAT_IDS]; /* of each number format */
} Styles;

/* ECMA-376, part 1, 18.8.30. Those from 27 to 36 and from 50 are East Asian. */
static Display display_of_built_in(size_t id) {
    if (id == 9 || id == 10)
        return AS_PERCENTAGE;
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47)
        return AS_TIME;
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? AS_DATE
                                                                                      : AS_NUMBER;
}

/* Reads a format's first section, less its literal text and its [colours and conditions]. */
static Display display_of_code(const char *code) {
    bool seen[128] = {0};
    for (; *code && *code != ';'; code++) {
        if (*code == '[' && code[1] && strchr("hHmMsS", code[1]) && code[2] != 'a')
            return AS_NUMBER; /* a duration, as opposed to [Magenta] */
        if (*code == '"' || *code == '[')
            code = strchr(code + 1, *code == '"' ? '"' : ']');
        else if (strchr("\\_*", *code) && code[1])
            code++;
        else if (*code > 0)
            seen[(*code | ' ') & 127] = true;
        if (!code)
            return AS_NUMBER;
    }
    bool time = seen['h'] || seen['s'];
    if (seen['y'] || seen['d'] || (seen['m'] && !time))
        return AS_DATE;
    if (time)
        return AS_TIME;
    return seen['%'] ? AS_PERCENTAGE : AS_NUMBER;
}

static taut_status start_in_styles(void *context, const char *name, const char **attributes) {
    Styles *styles = context;
    size_t id = strtoul(xml_attribute(attributes, "numFmtId"), NULL, 10) % FORMAT_IDS;
    styles->in_formats |= xml_is(name, "numFmts");
    styles->in_cell_styles |= xml_is(name, "cellXfs");
    if (styles->in_formats && xml_is(name, "numFmt"))
        styles->displays[id] = (uint8_t)display_of_code(xml_attribute(attributes, "formatCode"));
    if (styles->in_cell_styles && xml_is(name, "xf"))
        return heap_add(&styles->workbook->archive, &styles->workbook->displays,
                        &styles->displays[id], 1);
    return TAUT_OK;
}

static taut_status end_in_styles(void *context, const char *name) {
    Styles *styles = context;
    styles->in_formats &= !xml_is(name, "numFmts");
    styles->in_cell_styles &= !xml_is(name, "cellXfs");
    return TAUT_OK;
}

static taut_status read_styles(Workbook *workbook, const char *part) {
    enum { BUILT_IN_FORMATS = 164 };
    Styles styles = {.workbook = workbook};
    for (size_t id = 0; id < BUILT_IN_FORMATS; id++)
        styles.displays[id] = (uint8_t)display_of_built_in(id);
    return archive_read(&workbook->archive, part,
                        &(XmlReader){&styles, .start = start_in_styles, .end = end_in_styles});
}

taut_status workbook_read_parts(Workbook *workbook) {
    workbook->sheets = calloc(MOST_SHEETS, sizeof *workbook->sheets);
    if (!workbook->sheets)
        return archive_fail_memory(&workbook->archive);
    Contents contents = {.workbook = workbook};
    CHECK(archive_open(&workbook->archive));
    CHECK(read_contents(&contents));
    if (*contents.styles)
        CHECK(read_styles(workbook, contents.styles));
    if (!*contents.strings || !archive_has(&workbook->archive, contents.strings))
        return TAUT_OK;
    Strings strings = {workbook,
                       .reader = {&strings, .start = start_in_strings, .end = end_in_strings}};
    return archive_read(&workbook->archive, contents.strings, &strings.reader);
}

void workbook_free(Workbook *workbook) {
    archive_close(&workbook->archive);
    free(workbook->sheets);
    free(workbook->strings.bytes);
    free(workbook->string_starts.bytes);
    free(workbook->displays.bytes);
}
