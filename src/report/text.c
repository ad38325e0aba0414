/* A document set for a terminal. */
#include "report/escape.h"
#include "report/render.h"

enum { COLUMN_GAP = 3, TITLE_GAP = 10, LONGEST_TITLE_LINE = 80 };

typedef enum { PLAIN, STRONG, HEADING } Emphasis;

/* Spaces are written only when text follows them, so no line ends with any. */
typedef struct {
    Buffer *out;
    bool coloured;
    size_t column;
} Pen;

static void end_line(Pen *pen) {
    buffer_add(pen->out, "\n");
    pen->column = 0;
}

/* Text that cannot start at `column`, because a long cell has passed it, goes on the next line. */
static void write_at(Pen *pen, size_t column, const char *text, Emphasis emphasis) {
    if (!*text)
        return;
    if (pen->column > 0 && pen->column >= column)
        end_line(pen);
    for (; pen->column < column; pen->column++)
        buffer_add(pen->out, " ");
    bool styled = pen->coloured && emphasis != PLAIN;
    if (styled)
        buffer_add(pen->out, emphasis == STRONG ? "\033[1m" : "\033[36m");
    add_escaped(pen->out, text, FOR_TERMINAL);
    if (styled)
        buffer_add(pen->out, "\033[0m");
    pen->column += text_width(text_of(text));
}

static void write_line(Pen *pen, const char *text, Emphasis emphasis) {
    write_at(pen, 0, text, emphasis);
    end_line(pen);
}

/* Where each column's heading starts, and where its cells align. */
typedef struct {
    size_t heading, cells;
} Stops;

static void place_columns(const TableShape *shape, size_t start, Stops *stops) {
    for (size_t i = 0; i < shape->column_count; i++) {
        const SetColumn *column = &shape->columns[i];
        size_t heading = text_width(text_of(column->heading.text));
        size_t cells = column->before + column->after;
        size_t width = size_max(heading, cells);
        stops[i] = (Stops){start, start};
        if (column->heading.alignment != ALIGN_LEFT) {
            size_t halving = column->heading.alignment == ALIGN_RANGE ? 2 : 1;
            stops[i].heading += (width - heading) / halving;
            stops[i].cells += (width - cells) / halving + column->before;
        }
        start += width + COLUMN_GAP;
    }
}

static void write_table(Pen *pen, const Section *section) {
    TableShape shape = table_shape(section);
    Stops stops[MOST_TABLE_COLUMNS];
    const char *stub = section->stubbed ? section->title : "";
    place_columns(&shape, *stub ? text_width(text_of(stub)) + COLUMN_GAP : 0, stops);
    write_at(pen, 0, stub, PLAIN);
    if (shape.has_header) {
        for (size_t i = 0; i < shape.column_count; i++)
            write_at(pen, stops[i].heading, shape.columns[i].heading.text, HEADING);
        end_line(pen);
    }
    for (size_t row = 0; row < shape.row_count; row++) {
        for (size_t i = 0; i < shape.column_count; i++) {
            SetCell cell = table_cell(section, &shape.columns[i], row);
            write_at(pen, stops[i].cells - cell.before, cell.text, PLAIN);
        }
        end_line(pen);
    }
}

static void write_title(Pen *pen, const Document *document) {
    write_at(pen, 0, document->title, STRONG);
    size_t column = pen->column + TITLE_GAP;
    bool fits = column + text_width(text_of(document->subtitle)) <= LONGEST_TITLE_LINE;
    write_at(pen, fits ? column : 0, document->subtitle, PLAIN);
    end_line(pen);
}

void render_text(const Document *document, bool coloured, Buffer *out) {
    Pen pen = {.out = out, .coloured = coloured};
    write_title(&pen, document);
    for (size_t i = 0; i < document->section_count; i++) {
        const Section *section = &document->sections[i];
        if (section->cells.count > 0) {
            end_line(&pen);
            write_table(&pen, section);
        }
        if (section->remarks.count > 0)
            end_line(&pen);
        for (size_t j = 0; j < section->remarks.count; j++)
            write_line(&pen, section->remarks.items[j], PLAIN);
    }
    if (document->verdict.count > 0)
        end_line(&pen);
    for (size_t i = 0; i < document->verdict.count; i++)
        write_line(&pen, document->verdict.items[i], i == 0 ? STRONG : PLAIN);
}
