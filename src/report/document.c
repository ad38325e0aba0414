#include "report/document.h"

#include "report/escape.h"

#include <assert.h>

static void strings_add(Arena *arena, Strings *strings, const char *string) {
    if (string && RESERVE(arena, strings->items, strings->capacity, strings->count + 1))
        strings->items[strings->count++] = string;
}

const char *phrase(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprint(arena, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

Section *add_section(Document *document, const char *title) {
    assert(document->section_count < MOST_SECTIONS);
    Section *section = &document->sections[document->section_count++];
    *section = (Section){.arena = document->arena, .title = title};
    return section;
}

void add_column(Section *section, const char *heading, Alignment alignment) {
    assert(section->column_count < MOST_TABLE_COLUMNS);
    section->headings[section->column_count++] = (Heading){heading, alignment};
}

void add_number_columns(Section *section, const char *const *headings) {
    for (; *headings; headings++)
        add_column(section, *headings, ALIGN_POINT);
}

void add_cell(Section *section, const char *text) {
    strings_add(section->arena, &section->cells, arena_string(section->arena, text));
}

void add_figure(Section *section, Figure figure) {
    add_cell(section, figure.text);
}

void add_count(Section *section, int64_t count) {
    add_cell(section, grouped(count).text);
}

void add_range(Section *section, Figure low, Figure high) {
    bool defined = low.text[0] && high.text[0];
    add_cell(section, defined ? phrase(section->arena, "%s to %s", low.text, high.text) : "");
}

void add_remark(Section *section, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    strings_add(section->arena, &section->remarks, arena_vprint(section->arena, format, arguments));
    va_end(arguments);
}

void add_verdict(Document *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    strings_add(document->arena, &document->verdict,
                arena_vprint(document->arena, format, arguments));
    va_end(arguments);
}

/* How many of a cell's bytes come before the place where it aligns. */
static size_t alignment_offset(const char *text, Alignment alignment) {
    if (alignment == ALIGN_LEFT)
        return 0;
    const char *mark = strstr(text, alignment == ALIGN_POINT ? "." : " to ");
    return mark && alignment != ALIGN_RIGHT ? (size_t)(mark - text) : strlen(text);
}

SetCell table_cell(const Section *section, const SetColumn *column, size_t row) {
    const char *text = section->cells.items[row * section->column_count + column->index];
    size_t offset = alignment_offset(text, column->heading.alignment);
    return (SetCell){text, text_width((Text){text, offset}), text_width(text_of(text + offset))};
}

static bool measure_column(const Section *section, size_t row_count, SetColumn *column) {
    bool filled = false;
    for (size_t row = 0; row < row_count; row++) {
        SetCell cell = table_cell(section, column, row);
        filled |= cell.text[0] != '\0';
        if (cell.before > column->before)
            column->before = cell.before;
        if (cell.after > column->after && cell.after <= WIDEST_CELL)
            column->after = cell.after;
    }
    return filled;
}

TableShape table_shape(const Section *section) {
    TableShape shape = {0};
    if (section->column_count > 0)
        shape.row_count = section->cells.count / section->column_count;
    for (size_t i = 0; i < section->column_count; i++) {
        SetColumn column = {.index = i, .heading = section->headings[i]};
        if (!measure_column(section, shape.row_count, &column))
            continue;
        shape.columns[shape.column_count++] = column;
        shape.has_header |= column.heading.text[0] != '\0';
    }
    return shape;
}
