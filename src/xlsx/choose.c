/* Decides which sheet to read. */
#include "xlsx/book.h"

#include <strings.h>

/* A table has at least three rows of two cells or more, which a cover sheet seldom has. */
typedef enum { HOLDS_NOTHING, HOLDS_CELLS, HOLDS_TABLE } SheetContent;

typedef struct {
    XmlReader reader;
    int values, full_rows; /* the values are those of the current row */
    SheetContent content;
} Glance;

static taut_status glance_at(void *context, const char *name, const char **attributes) {
    (void)attributes;
    Glance *glance = context;
    if (xml_is(name, "row"))
        glance->values = 0;
    if (xml_is(name, "v") || xml_is(name, "is")) {
        glance->full_rows += ++glance->values == 2;
        glance->reader.finished = glance->full_rows > 2;
        glance->content = glance->reader.finished ? HOLDS_TABLE : HOLDS_CELLS;
    }
    return TAUT_OK;
}

static taut_status glance_at_sheet(const Book *book, const Sheet *sheet, SheetContent *content,
                                   taut_error *error) {
    Glance glance = {.reader = {&glance, .start = glance_at}};
    if (sheet->part)
        TRY(xml_read_part(&book->archive, sheet->part, &glance.reader, error));
    *content = glance.content;
    return TAUT_OK;
}

static taut_status find_named_sheet(const Book *book, const char *name, Arena *arena,
                                    const Sheet **sheet, taut_error *error) {
    size_t number = name[strspn(name, "0123456789")] ? 0 : xml_index(name);
    *sheet = number - 1 < book->sheet_count ? &book->sheets[number - 1] : NULL;
    Listing names = {.text.arena = arena, .separator = ", ", .most = 12};
    for (size_t i = 0; i < book->sheet_count; i++) {
        if (strcasecmp(book->sheets[i].name, name) == 0)
            *sheet = &book->sheets[i];
        listing_add(&names, "\"%s\"", book->sheets[i].name);
    }
    if (!*sheet)
        return FAIL(error, TAUT_BAD_DATA, "there is no sheet \"%s\"\nits sheets are %s", name,
                    listing_end(&names, "more"));
    SheetContent content;
    TRY(glance_at_sheet(book, *sheet, &content, error));
    if (content == HOLDS_NOTHING)
        return FAIL(error, TAUT_BAD_DATA, "the sheet \"%s\" is empty\nits sheets are %s",
                    (*sheet)->name, listing_end(&names, "more"));
    return TAUT_OK;
}

taut_status book_choose_sheet(const Book *book, const char *name, Arena *arena, const Sheet **sheet,
                              const Sheet **other, taut_error *error) {
    *sheet = *other = NULL;
    if (name)
        return find_named_sheet(book, name, arena, sheet, error);
    SheetContent best = HOLDS_NOTHING;
    for (size_t i = 0; i < book->sheet_count && !(*other && best == HOLDS_TABLE); i++) {
        const Sheet *next = &book->sheets[i];
        SheetContent content = HOLDS_NOTHING;
        if (!next->hidden)
            TRY(glance_at_sheet(book, next, &content, error));
        if (content > best) {
            *other = *sheet;
            *sheet = next;
            best = content;
        } else if (content != HOLDS_NOTHING) {
            *other = next;
        }
    }
    return *sheet ? TAUT_OK : FAIL(error, TAUT_BAD_DATA, "the workbook is empty");
}
