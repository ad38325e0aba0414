/* A sheet's cells as CSV. */
#include "workbook_parts.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14, NUMBER_BYTES = 64 };

typedef struct {
    const Workbook *workbook;
    const Archive *archive;
    XmlReader reader;
    Draft *draft;

    long row, column;
    Heap line;
    long line_fields;

    char type[16];
    Display display;
    bool formula, phonetic;
    Heap value;
} SheetWriter;

static taut_status add(SheetWriter *writer, const char *text) {
    return heap_add(writer->archive, &writer->line, text, strlen(text));
}

/* A character that XML cannot hold is written _x000D_, and so is the underscore of a look-alike. */
static char take_character(const char **text) {
    const char *at = (*text)++;
    if (strncmp(at, "_x00", 4) != 0 || strspn(at + 4, "0123456789ABCDEFabcdef") != 2 ||
        at[4] > '7' || at[6] != '_')
        return *at;
    *text = at + 7;
    return (char)strtol(at + 4, NULL, 16);
}

/* Line breaks become spaces, so that a line's number stays that of its row. */
static taut_status add_text(SheetWriter *writer, const char *text) {
    CHECK(add(writer, "\""));
    while (*text) {
        size_t plain = strcspn(text, "\"_\r\n");
        CHECK(heap_add(writer->archive, &writer->line, text, plain));
        text += plain;
        char special[2] = {*text ? take_character(&text) : '\0'};
        if (*special != '\r')
            CHECK(add(writer, *special == '"' ? "\"\"" : *special == '\n' ? " " : special));
    }
    return add(writer, "\"");
}

/* Serial 25569 is 1970-01-01. Excel takes 1900 for a leap year, so those before 60 are a day off.
 */
static void print_date(const SheetWriter *writer, double serial, char out[NUMBER_BYTES]) {
    enum { DAY = 86400 };
    bool time_only = writer->display == AS_TIME && serial < 1;
    serial += writer->workbook->counts_from_1904 ? 1462 : serial > 0 && serial < 60;
    double milliseconds = round((serial - 25569) * DAY * 1000);
    time_t seconds = (time_t)floor(milliseconds / 1000);
    int fraction = (int)(milliseconds - (double)seconds * 1000);
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    const char *format = seconds % DAY || fraction ? "%Y-%m-%d %H:%M:%S" : "%Y-%m-%d";
    size_t length = strftime(out, NUMBER_BYTES, time_only ? "%H:%M:%S" : format, &time);
    if (fraction)
        snprintf(out + length, NUMBER_BYTES - length, ".%03d", fraction);
}

/* Excel stores 2.3 as 2.2999999999999998. This gives back what was typed. */
static void print_number(const char *stored, double value, bool percentage,
                         char out[NUMBER_BYTES]) {
    bool tidy = strlen(stored) <= 15;
    if (!tidy) {
        snprintf(out, NUMBER_BYTES, "%.15g", value);
        tidy = strtod(out, NULL) == value;
    }
    if (percentage)
        snprintf(out, NUMBER_BYTES, "%.*g%%", tidy ? 15 : 17, value * 100);
    else if (!tidy || strlen(stored) <= 15 || !strchr(stored, '.'))
        snprintf(out, NUMBER_BYTES, "%s", stored);
}

static taut_status add_number(SheetWriter *writer, const char *stored) {
    const double year_1000 = -328716;
    const double year_9995 = 2956640;
    size_t length = strspn(stored, "-.0123456789");
    if (writer->display == AS_NUMBER && writer->draft->mark == '.' && !stored[length] &&
        length <= 15)
        return heap_add(writer->archive, &writer->line, stored, length);
    char *end = NULL;
    double value = strtod(stored, &end);
    if (*end || strpbrk(stored, "\r\n") || end - stored >= NUMBER_BYTES)
        return add_text(writer, stored);
    char text[NUMBER_BYTES];
    bool dated = writer->display == AS_DATE || writer->display == AS_TIME;
    if (dated && value > year_1000 && value < year_9995)
        print_date(writer, value, text);
    else
        print_number(stored, value, writer->display == AS_PERCENTAGE, text);
    char *point = writer->draft->mark == '.' ? NULL : strchr(text, '.');
    if (point)
        *point = writer->draft->mark;
    return point ? add_text(writer, text) : add(writer, text);
}

static taut_status find_shared_string(const SheetWriter *writer, const char **text) {
    const Workbook *workbook = writer->workbook;
    uint32_t start = 0;
    size_t index = strtoul(*text, NULL, 10);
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
    bool numeric = !*writer->type || xml_is(writer->type, "n");
    const char *text = writer->value.length ? writer->value.bytes : "";
    if (*text && xml_is(writer->type, "s"))
        CHECK(find_shared_string(writer, &text));
    else if (*text && xml_is(writer->type, "b"))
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
        CHECK(heap_add(writer->archive, &writer->line, ",", writer->line_fields > 0));
    draft_include(writer->draft, writer->row, writer->column);
    return numeric ? add_number(writer, text) : add_text(writer, text);
}

static void end_row(SheetWriter *writer) {
    if (writer->line_fields == 0)
        return;
    writer->draft->bytes += writer->line.length;
    fprintf(writer->draft->file, "%ld %ld %s\n", writer->draft->last_row, writer->line_fields,
            writer->line.bytes);
    writer->line.length = 0;
    writer->line_fields = 0;
}

static taut_status start_cell(SheetWriter *writer, const char **attributes) {
    const char *place = xml_attribute(attributes, "r");
    long column = 0;
    for (; *place >= 'A' && *place <= 'Z' && column <= SHEET_COLUMNS; place++)
        column = column * 26 + (*place - 'A' + 1);
    writer->column = column ? column : writer->column + 1;
    if (writer->column > SHEET_COLUMNS)
        return archive_fail_damaged(writer->archive, "a cell lies beyond the last column");

    const Heap *displays = &writer->workbook->displays;
    const char *given = xml_attribute(attributes, "s");
    size_t style = *given ? strtoul(given, NULL, 10) : 0;
    writer->display = style < displays->length ? (Display)displays->bytes[style] : AS_NUMBER;
    strncpy(writer->type, xml_attribute(attributes, "t"), sizeof writer->type - 1);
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
    taut_status status = document ? xml_read(writer.archive, document, &writer.reader)
                                  : archive_read(writer.archive, part, &writer.reader);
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

taut_status draft_copy_padded(const Archive *archive, const Draft *draft, FILE *csv) {
    CHECK(check_written(archive, draft->file));
    if ((uint64_t)draft->last_row * (uint64_t)draft->last_column > archive->most_bytes)
        return archive_fail_too_large(archive);
    char *line = NULL;
    size_t capacity = 0;
    long rows = 0;
    for (ssize_t length = 0; (length = getline(&line, &capacity, draft->file)) > 0;) {
        char *cells = NULL;
        for (long row = strtol(line, &cells, 10); ++rows < row;)
            putc('\n', csv);
        long fields = strtol(cells, &cells, 10);
        cells += draft->first_column;
        fwrite(cells, 1, (size_t)(line + length - 1 - cells), csv);
        for (; fields < draft->last_column; fields++)
            putc(',', csv);
        putc('\n', csv);
    }
    free(line);
    if (rows != draft->last_row)
        return archive_fail_to_copy(archive, errno);
    return check_written(archive, csv);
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
