/* A result in words and tables. It is described once, and then set as text or as HTML.
 *
 * Its strings are not yet escaped. When memory runs out, additions do nothing and the arena
 * remembers, so check the arena before setting a document. */
#pragma once

#include "base/buffer.h"
#include "report/figures.h"

typedef enum {
    ALIGN_LEFT,
    ALIGN_RIGHT,
    ALIGN_POINT, /* numbers: on the decimal point, and otherwise to the right */
    ALIGN_RANGE, /* "A to B": on the word */
} Alignment;

typedef struct {
    const char *text;
    Alignment alignment;
} Heading;

typedef struct {
    const char **items;
    size_t count, capacity;
} Strings;

enum { MOST_TABLE_COLUMNS = 10, MOST_SECTIONS = 20 };

/* A table, and sentences about it. Either may be empty. */
typedef struct {
    Arena *arena;
    const char *title; /* for a page; in a terminal the headings are enough */
    bool stubbed;      /* a terminal shows the title too, left of the table */
    bool leads;        /* a page shows it before the charts */
    Heading headings[MOST_TABLE_COLUMNS];
    size_t column_count;
    Strings cells; /* row by row */
    Strings remarks;
} Section;

typedef struct {
    Arena *arena;
    bool is_page; /* which has room for long tables */
    const char *title, *subtitle;
    Section sections[MOST_SECTIONS];
    size_t section_count;
    Strings verdict; /* the first sentence is the one that matters */
} Document;

/* Like arena_print, but never NULL. */
const char *phrase(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

Section *add_section(Document *document, const char *title);

/* A table whose headings are all empty has no header row. */
void add_column(Section *section, const char *heading, Alignment alignment);

#define ADD_NUMBER_COLUMNS(section, ...)                                                           \
    add_number_columns(section, (const char *[]){__VA_ARGS__, NULL})
void add_number_columns(Section *section, const char *const *headings);

void add_cell(Section *section, const char *text);
void add_figure(Section *section, Figure figure);
void add_count(Section *section, int64_t count);
void add_range(Section *section, Figure low, Figure high);
void add_remark(Section *section, const char *format, ...) PRINTF_LIKE(2);
void add_verdict(Document *document, const char *format, ...) PRINTF_LIKE(2);

/* ---- For setting a table -------------------------------------------------------------------- */

/* A column with something in it. Widths are those of a terminal. */
typedef struct {
    size_t index;
    Heading heading;
    size_t before, after; /* the widest parts of its cells on each side of where they align */
} SetColumn;

typedef struct {
    SetColumn columns[MOST_TABLE_COLUMNS];
    size_t column_count, row_count;
    bool has_header;
} TableShape;

typedef struct {
    const char *text;
    size_t before, after;
} SetCell;

/* A wider cell does not widen its column. */
enum { WIDEST_CELL = 64 };

TableShape table_shape(const Section *section);
SetCell table_cell(const Section *section, const SetColumn *column, size_t row);
