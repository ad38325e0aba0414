/* A CSV file as a source. Opening one takes these steps, each of which fills in more of it:
 *
 *   unpack.c        decompresses and recodes the bytes
 *   head.c          finds the delimiter, the header and the first row
 *   tail.c          finds the last row
 *   column_types.c  decides each column's type and notation, from what sample.c finds
 *   summaries.c     finds rows that sum up others, which become gaps
 *
 * A pass then reads blocks of rows (rows.c) and converts the columns that it requests (convert.c).
 * If it meets a cell that could be read in two ways, search.c looks for one that tells which. */
#pragma once

#include "base/system.h"
#include "base/team.h"
#include "csv/cell.h"
#include "csv/rows.h"
#include "csv/unpack.h"
#include "table/sample.h"

enum { MOST_COLUMNS = 100000, LISTED_SUMMARIES = 5 };

/* How a column's cells are written, beyond its convention. */
typedef struct {
    char mark;              /* the decimal mark, or 0 if the first rows do not show it */
    DateStyle order;        /* DAY_FIRST, MONTH_FIRST or, likewise, EITHER_FIRST */
    bool year_unclear;      /* what would be read as a two-digit year may be the day */
    YearRun short_years;    /* what those stand for */
    bool has_days;          /* so a whole month is a date that was cut short */
    bool swapped;           /* its ISO dates have the day for the month */
    bool quoted_text;       /* all of it is, so a bare NA is R's missing value */
    NumberSymbol symbol;    /* % if most numbers have it; otherwise the first currency, if any */
    NumberSymbol unit;      /* or as much of it as fits */
    NumberSymbol separator; /* of thousands, if it is not a point or a comma */
    bool has_amounts;       /* some number other than 0 is no percentage */
} Notation;

/* What passes find out after the source is open. Cursors share it, under its lock. */
typedef struct {
    Monitor monitor;
    bool fresh; /* the source's facts do not show all of this yet */
    bool mark_sought;
    char mark;
    Arena arena;
    struct {
        bool order_sought;
        DateStyle order;
        NumberSymbol currency; /* met after the first rows, which had none */
        char na_level[12];     /* a word such as NA that was read as a level */
        bool swapped;          /* a date has had its day and month put right */
        LevelCache spellings;  /* from a fraction that was read as a level to its decimal places */
        double respelt;        /* the least of those that was written in two ways, or 0 */
    } columns[];
} Findings;

typedef struct {
    taut_source source;
    /* Set before csv_open if the text is UTF-8, with a header on line 1 and only rows below. */
    bool tidy;
    Packing packing;
    Grid grid;
    size_t unit_bytes;
    Team *team; /* while it is being opened */

    MissingTokens missing;
    const char *date_format;
    char mark;       /* that the user or the first rows gave for the whole file, or 0 */
    bool mark_shown; /* rather than presumed from the delimiter */
    bool marks_conflict;
    bool delimiter_given;
    Notation *notations;
    Findings *findings;

    /* What was left out. Lines count from 1, and 0 means none. */
    int64_t header_line, second_table_line;
    int64_t title_lines, extra_header_lines, footer_lines;
    int64_t summary_count, summary_lines[LISTED_SUMMARIES];
    const char *summary_label; /* of the first, or "" */
    bool aligned;              /* by spaces, which have become tabs */
    bool quoted_header;
} CsvSource;

extern const SourceKind csv_kind;

/* Finds the table in `input`, which it takes over even on failure. `csv` is from source_new, and
 * has its name. `options` may be NULL. */
taut_status csv_open(CsvSource *csv, Input input, const taut_options *options, taut_error *error);

/* Each of these may use `scratch` for what the source does not keep, and locates its own errors. */
taut_status csv_read_head(CsvSource *csv, const taut_options *options, Arena *scratch,
                          taut_error *error);

/* Ends the grid before blank rows, a footer or another table. */
taut_status csv_read_tail(CsvSource *csv, Arena *scratch, taut_error *error);

/* Ends it before blank rows only. */
taut_status csv_trim_blank_rows(CsvSource *csv, taut_error *error);

taut_status csv_find_types(CsvSource *csv, Arena *scratch, taut_error *error);

/* Makes gaps of the summaries, unless `where` names them. It is an error if a total at either end
 * does not add up. */
taut_status csv_find_summaries(CsvSource *csv, const char *where, Arena *scratch,
                               taut_error *error);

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
