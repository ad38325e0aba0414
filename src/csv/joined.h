/* Many files as one table.
 *
 * Each file is opened alone, to find its header and its rows. The table is then one CSV text: a
 * header, and each file's rows in turn. So types and notations are settled as in a single file, and
 * a unit may span small files. The text is not a copy: rows are read where they are, unless they
 * had to be unpacked, or laid out like the others, in which case they are in a spool.
 *
 *   paths.c          lists the files
 *   joined_open.c    opens them, and (joined_columns.c) matches their columns
 *   joined_copy.c    copies rows to a spool
 *   joined_text.c    reads the text, and finds the file that a line is in */
#pragma once

#include "csv/derived.h"
#include "csv/paths.h"

/* Opens one file. It is called on several threads at once. */
typedef taut_status FileOpener(const char *path, const taut_options *options, taut_source **source,
                               taut_error *error);

/* The caller frees the source even on failure. */
taut_status joined_open(const char *name, const Paths *files, const Paths *passed_over,
                        FileOpener *open_file, const taut_options *options, taut_source **source,
                        taut_error *error);

/* ---- Shared by the files above -------------------------------------------------------------- */

/* One file's part of the table. */
typedef struct {
    const char *name;
    const char *path; /* from the root, in case the program changes its working folder */
    /* Where its rows are. The input has no descriptor: it is the spool if there is one, and
     * otherwise the file is opened for each read. */
    Grid grid;
    const Input *spool;
    const char *last_break; /* to add after its rows; empty if they have one */
    uint64_t offset;        /* of its rows in the text */
    int64_t first_line;     /* likewise, once it has been counted */

    char mark;             /* its decimal mark, or 0 if it shows none */
    const size_t *columns; /* for each of its own, the table's */
    const bool *numeric;   /* likewise, whether it holds numbers */
} Member;

typedef struct {
    DerivedSource derived;
    Text header;
    Member *members;
    size_t count;
    Monitor monitor; /* guards the counting of lines */
    size_t counted;  /* members whose first line is known */
} JoinedSource;

/* How to write a member's rows. */
typedef struct {
    char delimiter;
    size_t columns;
    bool swap_marks;
} RowLayout;

/* These add rows to `spool`, and make them the member's. The first copies `from` as it is. */
taut_status member_copy(Member *member, const Input *from, Input *spool, Arena *scratch,
                        taut_error *error);
taut_status member_rewrite(Member *member, RowReader *from, RowLayout layout, Input *spool,
                           taut_error *error);

void add_quoted(Buffer *out, Text text);

/* An input that reads the member's file or spool. */
Input member_input(const Member *member);

/* Sets the members' offsets, and gives the whole text. */
Input joined_text(JoinedSource *joined);

Place joined_place(const taut_source *source, int64_t line);

/* A CRLF counts as one. `before` is the byte before the text, or 0. */
int64_t count_line_breaks(Text text, char before);
