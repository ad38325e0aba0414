#include "workbook_sheet.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14 };

typedef enum { NUMBER, BOOLEAN, TEXT, SHARED_TEXT } CellType;

typedef struct {
    const Workbook *workbook;
    const Archive *archive;
    XmlReader reader;
    Draft *draft;

    long row, column;
    Heap line;
    long line_fields;

    CellType type;
    Display display;
    bool formula, phonetic;
    Heap value;
} SheetWriter;

/* Gives what no list reaches, if the text is not an index. */
static size_t index_in(const char *text) {
    size_t index = 0;
    while (*text == ' ' || *text == '\n' || *text == '\t')
        text++;
    const char *first = text;
    for (; *text >= '0' && *text <= '9' && index < UINT32_MAX; text++)
        index = index * 10 + (size_t)(*text - '0');
    return text > first ? index : SIZE_MAX;
}

static taut_status find_shared_string(const SheetWriter *writer, const char **text) {
    const Workbook *workbook = writer->workbook;
    uint32_t start = 0;
    size_t index = index_in(*text);
    if (index >= workbook->string_starts.length / sizeof start)
        return archive_fail_damaged(writer->archive, "a cell refers to text that is not there");
    memcpy(&start, workbook->string_starts.bytes + index * sizeof start, sizeof start);
    *text = workbook->strings.bytes + start;
    return TAUT_OK;
}

static taut_status fail_uncalculated(const SheetWriter *writer) {
    fill_error(writer->archive->error, TAUT_BAD_DATA,
               "open the workbook in a spreadsheet and save it, which works out its formulas",
               "%s:%ld: the formula in column %ld has no saved value", writer->archive->path,
               writer->row, writer->column);
    writer->archive->error->line = writer->row;
    return TAUT_BAD_DATA;
}

void draft_include(Draft *draft, long row, long column) {
    if (!draft->first_row)
        draft->first_row = row;
    draft->last_row = row;
    if (!draft->first_column || column < draft->first_column)
        draft->first_column = column;
    if (column > draft->last_column)
        draft->last_column = column;
}

static taut_status end_cell(SheetWriter *writer) {
    bool numeric = writer->type == NUMBER;
    const char *text = writer->value.length ? writer->value.bytes : "";
    if (*text && writer->type == SHARED_TEXT)
        CHECK(find_shared_string(writer, &text));
    else if (*text && writer->type == BOOLEAN)
        text = *text == '0' || *text == 'f' ? "FALSE" : "TRUE";
    if (!*text)
        return numeric && writer->formula ? fail_uncalculated(writer) : TAUT_OK;
    if (writer->column <= writer->line_fields)
        return archive_fail_damaged(writer->archive, "its cells are out of order");
    if (writer->row < writer->draft->last_row + (writer->line_fields == 0) ||
        writer->row > SHEET_ROWS)
        return archive_fail_damaged(writer->archive, "its rows are out of order");
    if (writer->draft->bytes + writer->line.length > writer->archive->most_bytes)
        return archive_fail_too_large(writer->archive);

    for (; writer->line_fields < writer->column; writer->line_fields++)
        if (writer->line_fields > 0)
            CHECK(heap_add(writer->archive, &writer->line, ",", 1));
    draft_include(writer->draft, writer->row, writer->column);
    return numeric ? line_add_number(writer->workbook, &writer->line, text, writer->display,
                                     writer->draft->mark)
                   : line_add_text(writer->archive, &writer->line, text);
}

static void end_row(SheetWriter *writer) {
    if (writer->line_fields == 0)
        return;
    writer->draft->bytes += writer->line.length;
    DraftRow row = {writer->draft->last_row, writer->line_fields, writer->line.length};
    fwrite(&row, sizeof row, 1, writer->draft->file);
    fwrite(writer->line.bytes, 1, row.length, writer->draft->file);
    writer->line.length = 0;
    writer->line_fields = 0;
}

static long column_of(const char *place) {
    long column = 0;
    for (; *place >= 'A' && *place <= 'Z' && column <= SHEET_COLUMNS; place++)
        column = column * 26 + (*place - 'A' + 1);
    return column;
}

static CellType type_of(const char *name) {
    if (xml_is(name, "s"))
        return SHARED_TEXT;
    if (xml_is(name, "b"))
        return BOOLEAN;
    return !*name || xml_is(name, "n") ? NUMBER : TEXT;
}

static taut_status start_cell(SheetWriter *writer, const char **attributes) {
    long column = 0;
    size_t style = 0;
    writer->type = NUMBER;
    for (; *attributes; attributes += 2) {
        if (xml_is(attributes[0], "r"))
            column = column_of(attributes[1]);
        else if (xml_is(attributes[0], "s"))
            style = index_in(attributes[1]);
        else if (xml_is(attributes[0], "t"))
            writer->type = type_of(attributes[1]);
    }
    writer->column = column ? column : writer->column + 1;
    if (writer->column > SHEET_COLUMNS)
        return archive_fail_damaged(writer->archive, "a cell lies beyond the last column");
    const Heap *displays = &writer->workbook->displays;
    writer->display = style < displays->length ? (Display)displays->bytes[style] : AS_NUMBER;
    writer->formula = false;
    writer->value.length = 0;
    return TAUT_OK;
}

static taut_status start_in_sheet(void *context, const char *name, const char **attributes) {
    SheetWriter *writer = context;
    if (xml_is(name, "c"))
        return start_cell(writer, attributes);
    if (xml_is(name, "v")) {
        writer->reader.collecting = &writer->value;
    } else if (xml_is(name, "row")) {
        long row = strtol(xml_attribute(attributes, "r"), NULL, 10);
        writer->row = row > 0 || writer->row > SHEET_ROWS ? row : writer->row + 1;
        writer->column = 0;
    }
    writer->formula |= xml_is(name, "f");
    follow_rich_text(&writer->reader, &writer->value, &writer->phonetic, name, true);
    return TAUT_OK;
}

static taut_status end_in_sheet(void *context, const char *name) {
    SheetWriter *writer = context;
    writer->reader.collecting = NULL;
    if (xml_is(name, "c"))
        return end_cell(writer);
    follow_rich_text(&writer->reader, NULL, &writer->phonetic, name, false);
    if (xml_is(name, "row"))
        end_row(writer);
    return TAUT_OK;
}

/* Reads the document if there is one, and otherwise the part. */
static taut_status draft_rows(const Workbook *workbook, const char *part, const Heap *document,
                              Draft *draft) {
    SheetWriter writer = {
        .workbook = workbook,
        .archive = &workbook->archive,
        .reader = {&writer, .start = start_in_sheet, .end = end_in_sheet},
        .draft = draft,
        /* In a piece, a row that only follows on from those before is then out of order. */
        .row = document ? LONG_MIN : 0,
    };
    taut_status status = !document ? archive_read(writer.archive, part, &writer.reader)
                                   : xml_read(writer.archive, document, &writer.reader);
    free(writer.line.bytes);
    free(writer.value.bytes);
    return status;
}

taut_status sheet_draft(const Workbook *workbook, const Sheet *sheet, Draft *draft) {
    return draft_rows(workbook, sheet->part, NULL, draft);
}

taut_status sheet_draft_piece(const Workbook *workbook, const Heap *document, Draft *draft) {
    return draft_rows(workbook, NULL, document, draft);
}

static taut_status check_written(const Archive *archive, FILE *file) {
    if (fflush(file) != 0 || ferror(file) || fseek(file, 0, SEEK_SET) != 0)
        return archive_fail_to_copy(archive, errno);
    return TAUT_OK;
}

static taut_status copy_padded_rows(const Archive *archive, const Draft *draft, Heap *line,
                                    FILE *csv) {
    size_t margin = (size_t)draft->first_column - 1;
    for (long written = 0; written < draft->last_row; written++) {
        DraftRow row;
        if (fread(&row, sizeof row, 1, draft->file) != 1)
            return archive_fail_to_copy(archive, errno);
        size_t padding = (size_t)(draft->last_column - row.fields);
        CHECK(heap_reserve(archive, line, row.length + padding));
        if (fread(line->bytes, 1, row.length, draft->file) != row.length)
            return archive_fail_to_copy(archive, errno);
        memset(line->bytes + row.length, ',', padding);
        line->bytes[row.length + padding] = '\n';
        for (; written + 1 < row.number; written++)
            putc('\n', csv);
        fwrite(line->bytes + margin, 1, row.length + padding + 1 - margin, csv);
    }
    return check_written(archive, csv);
}

taut_status draft_copy_padded(const Archive *archive, const Draft *draft, FILE *csv) {
    CHECK(check_written(archive, draft->file));
    if ((uint64_t)draft->last_row * (uint64_t)draft->last_column > archive->most_bytes)
        return archive_fail_too_large(archive);
    Heap line = {0};
    taut_status status = copy_padded_rows(archive, draft, &line, csv);
    free(line.bytes);
    return status;
}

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

taut_status sheet_glance(const Workbook *workbook, const Sheet *sheet, SheetContent *content) {
    Glance glance = {.reader = {&glance, .start = glance_at}};
    if (*sheet->part)
        CHECK(archive_read(&workbook->archive, sheet->part, &glance.reader));
    *content = glance.content;
    return TAUT_OK;
}
