#include "xlsx/book.h"

enum { MOST_SHEETS = 4096 };

/* ---- Which part is which -------------------------------------------------------------------- */

typedef struct {
    Book *book;
    Arena *arena;
    taut_error *error;
    size_t sheet_capacity;
    Text folder; /* that targets are relative to */
    const char *main, *strings, *styles;
} Contents;

static const char **part_for(Contents *contents, const char *kind, const char *id) {
    if (xml_is(kind, "/officeDocument"))
        return &contents->main;
    if (xml_is(kind, "/sharedStrings"))
        return &contents->strings;
    if (xml_is(kind, "/styles"))
        return &contents->styles;
    Book *book = contents->book;
    for (size_t i = 0; i < book->sheet_count && xml_is(kind, "/worksheet"); i++)
        if (xml_is(book->sheets[i].id, id) && !book->sheets[i].part)
            return &book->sheets[i].part;
    return NULL;
}

static taut_status start_relationship(void *context, const char *name, const char **attributes) {
    Contents *contents = context;
    const char *kind = strrchr(xml_attribute(attributes, "Type"), '/');
    const char *target = xml_attribute(attributes, "Target");
    const char **part = xml_is(name, "Relationship") && kind
                            ? part_for(contents, kind, xml_attribute(attributes, "Id"))
                            : NULL;
    if (!part || *part)
        return TAUT_OK;
    *part = *target == '/'
                ? arena_string(contents->arena, target + 1)
                : arena_print(contents->arena, "%.*s%s", TEXT_ARGS(contents->folder), target);
    return arena_check(contents->arena, contents->error);
}

static taut_status start_in_main(void *context, const char *name, const char **attributes) {
    Contents *contents = context;
    Book *book = contents->book;
    if (xml_is(name, "workbookPr"))
        book->counts_from_1904 |= xml_is_true(xml_attribute(attributes, "date1904"));
    if (xml_is(name, "calcPr")) {
        const char *on_save = xml_attribute(attributes, "calcOnSave");
        book->awaits_calculation = xml_is_true(xml_attribute(attributes, "fullCalcOnLoad")) ||
                                   (*on_save && !xml_is_true(on_save));
    }
    if (!xml_is(name, "sheet"))
        return TAUT_OK;
    if (book->sheet_count == MOST_SHEETS)
        return FAIL_TOO_LARGE(contents->error);
    if (!RESERVE(contents->arena, book->sheets, contents->sheet_capacity, book->sheet_count + 1))
        return FAIL_MEMORY(contents->error);
    const char *state = xml_attribute(attributes, "state");
    book->sheets[book->sheet_count++] = (Sheet){
        .name = arena_string(contents->arena, xml_attribute(attributes, "name")),
        .id = arena_string(contents->arena, xml_attribute(attributes, "id")),
        .hidden = *state && !xml_is(state, "visible"),
    };
    return arena_check(contents->arena, contents->error);
}

static taut_status read_contents(Contents *contents) {
    const Archive *archive = &contents->book->archive;
    taut_error *error = contents->error;
    XmlReader relationships = {contents, .start = start_relationship};
    if (archive_has(archive, "_rels/.rels"))
        TRY(xml_read_part(archive, "_rels/.rels", &relationships, error));
    const char *main = contents->main ? contents->main : "";
    const char *suffix = strrchr(main, '.');
    if (suffix && xml_is(suffix, ".xml"))
        TRY(xml_read_part(archive, main, &(XmlReader){contents, .start = start_in_main}, error));
    if (contents->book->sheet_count == 0)
        return FAIL(error, TAUT_BAD_DATA,
                    "this is a zip archive, but not an .xlsx workbook\n"
                    "unzip it or, if it is a spreadsheet (.ods, .xlsb, .numbers), save it as .xlsx "
                    "or CSV");

    const char *slash = strrchr(main, '/');
    contents->folder = (Text){main, slash ? (size_t)(slash + 1 - main) : 0};
    const char *part = arena_print(contents->arena, "%.*s_rels/%s.rels",
                                   TEXT_ARGS(contents->folder), main + contents->folder.length);
    return part ? xml_read_part(archive, part, &relationships, error) : FAIL_MEMORY(error);
}

/* ---- Shared strings ------------------------------------------------------------------------- */

typedef struct {
    Book *book;
    XmlReader reader;
    bool phonetic;
} Strings;

static taut_status start_in_strings(void *context, const char *name, const char **attributes) {
    (void)attributes;
    Strings *strings = context;
    Book *book = strings->book;
    follow_rich_text(&strings->reader, &book->strings, &strings->phonetic, name, true);
    if (xml_is(name, "si")) {
        buffer_append(&book->strings, "", 1);
        uint32_t start = (uint32_t)book->strings.length;
        buffer_append(&book->string_starts, &start, sizeof start);
    }
    return TAUT_OK;
}

static taut_status end_in_strings(void *context, const char *name) {
    Strings *strings = context;
    follow_rich_text(&strings->reader, NULL, &strings->phonetic, name, false);
    return TAUT_OK;
}

const char *book_string(const Book *book, size_t index) {
    const uint32_t *starts = (const uint32_t *)book->string_starts.bytes;
    size_t count = book->string_starts.length / sizeof *starts;
    return index < count ? book->strings.bytes + starts[index] : NULL;
}

taut_status book_read(Book *book, Arena *arena, taut_error *error) {
    book->strings = book->string_starts = book->displays = (Buffer){.arena = arena};
    Contents contents = {book, arena, error, .folder = text_of("")};
    TRY(archive_open(&book->archive, arena, error));
    TRY(read_contents(&contents));
    if (contents.styles)
        TRY(styles_read(&book->archive, contents.styles, &book->displays, error));
    Strings strings = {book,
                       .reader = {&strings, .start = start_in_strings, .end = end_in_strings}};
    if (contents.strings && archive_has(&book->archive, contents.strings))
        TRY(xml_read_part(&book->archive, contents.strings, &strings.reader, error));
    buffer_string(&book->strings);
    return arena_check(arena, error);
}
