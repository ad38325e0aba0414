/* A CSV file as a source. Opening one takes these steps, each of which fills in more of it:
 *
 *   unpack.c   decompresses and recodes the bytes
 *   head.c     finds the delimiter, the header and the first row
 *   tail.c     finds the last row
 *   survey.c   decides each column's type and notation, from what sample.c finds
 *   totals.c   checks whether the last rows sum the others
 *
 * A pass then reads blocks of rows (rows.c) and converts the columns that it wants (convert.c). If
 * it meets a cell that could be read in two ways, search.c looks for one that tells which. */
#pragma once

#include "base/threads.h"
#include "csv/dates.h"
#include "csv/numbers.h"
#include "csv/rows.h"
#include "csv/unpack.h"

enum { MOST_COLUMNS = 100000 };

/* How a column's cells are written. */
typedef struct {
    char mark;              /* the decimal mark, or 0 if the first rows do not show it */
    DateStyle order;        /* DAY_FIRST, MONTH_FIRST or, likewise, EITHER_FIRST */
    bool year_unclear;      /* what would be read as a two-digit year may be the day */
    bool has_days;          /* so a whole month is a date that was cut short */
    bool quoted_text;       /* all of it is, so a bare NA is R's missing value */
    NumberSymbol symbol;    /* % if most numbers have it; otherwise the first currency, if any */
    NumberSymbol separator; /* of thousands, if it is not a point or a comma */
    bool has_amounts;       /* some number other than 0 is no percentage */
} Notation;

/* What passes find out after the source is open. Cursors share it, under its lock. */
typedef struct {
    Monitor monitor;
    bool fresh; /* the source's facts do not show all of this yet */
    bool mark_sought;
    char mark;
    struct {
        bool order_sought;
        DateStyle order;
        NumberSymbol currency; /* met after the first rows, which had none */
        char na_level[12];     /* a word such as NA that was read as a level */
    } columns[];
} Findings;

typedef struct {
    taut_source source;
    /* Set before csv_open if the text is UTF-8, with a header on line 1 and only rows below. */
    bool tidy;
    Packing packing;
    Grid grid;
    size_t unit_bytes;
    int threads; /* to open it with */

    MissingTokens missing;
    const char *date_format;
    char mark; /* that the user or the first rows gave for the whole file, or 0 */
    bool marks_conflict;
    bool delimiter_given;
    Notation *notations;
    Findings *findings;

    /* What was left out. Lines count from 1, and 0 means none. */
    int64_t header_line, units_line;
    int64_t title_lines, footer_lines;
    const char *totals_label;
    bool quoted_header;
} CsvSource;

/* A row at the end whose label suggests that it sums the others. */
typedef struct {
    Text *cells;
    size_t label_column;
    bool certain; /* "Total", as opposed to "Total recall" */
    uint64_t end; /* of the table with this row in it */
} Summary;

typedef struct {
    Summary items[4]; /* from the last row upwards */
    size_t count;
} Summaries;

extern const SourceKind csv_kind;

/* Finds the table in `input`, which it takes over even on failure. `csv` is from source_new, and
 * has its name. `options` may be NULL. */
taut_status csv_open(CsvSource *csv, Input input, const taut_options *options, taut_error *error);

/* Each of these may use `scratch` for what the source does not keep, and locates its own errors. */
taut_status csv_read_head(CsvSource *csv, const taut_options *options, Arena *scratch,
                          taut_error *error);

/* Ends the grid before blank rows, a footer and possible summaries. */
taut_status csv_read_tail(CsvSource *csv, Summaries *summaries, Arena *scratch, taut_error *error);

taut_status csv_find_types(CsvSource *csv, Arena *scratch, taut_error *error);

/* Leaves a summary out if it adds up, and otherwise makes it a row again or asks. */
taut_status csv_judge_summaries(CsvSource *csv, const Summaries *summaries, const char *where,
                                Arena *scratch, taut_error *error);

/* These search the whole file, once, for the first cell that settles the question. The answer is 0
 * or EITHER_FIRST if none does. They are safe on any thread. */
taut_status csv_seek_mark(const CsvSource *csv, char *mark, taut_error *error);
taut_status csv_seek_order(const CsvSource *csv, size_t column, DateStyle *order,
                           taut_error *error);

/* Sets the size of units, and of the pieces in which they are read. Tests make both tiny. */
void csv_divide(CsvSource *csv, size_t unit_bytes, size_t piece_bytes);

/* Sets the source's facts. */
taut_status csv_describe(CsvSource *csv, taut_error *error);
void csv_add_notes(const taut_source *source, Notes *notes);

taut_status csv_open_cursor(const taut_source *source, const ColumnRequests *requests, Arena *arena,
                            Cursor **cursor, taut_error *error);
taut_status csv_seek(Cursor *cursor, size_t unit, const Position *start, taut_error *error);
taut_status csv_next(Cursor *cursor, Batch *batch, taut_error *error);
