/* A source is a table that hands out batches of the columns that a scan requests.
 *
 * It is divided into units, usually of a megabyte, which depend on the data alone. Threads read
 * different units at once, each through a cursor of its own. A source that cannot know where a
 * unit's first row starts guesses; the executor keeps that unit's work only if it began where the
 * one before it ended, and otherwise has it read again from the right place. */
#pragma once

#include "base/notes.h"
#include "base/upcoming.h"
#include "table/levels.h"
#include "table/schema.h"

typedef enum {
    FORM_NUMBERS, /* of a number column, or a date column's seconds. NaN is missing. */
    FORM_CODES,   /* levels of a text or number column. LEVEL_MISSING is missing. */
    FORM_LABELS,  /* the same levels as text, without a dictionary. Empty is missing. */
    FORM_CELLS,   /* any column's text as it stands in the table, less CSV quoting */
} ColumnForm;

/* A column that a scan reads. Text levels are trimmed and NFC-normalised. In a number column, a
 * level is level_label_of_number of the cell or, if the cell is a word, that word. */
typedef struct {
    const char *name;
    size_t column;   /* its index in the source's schema */
    ColumnType type; /* to read it as: a model's types overrule the source's own guess */
    ColumnForm form;
    Levels *levels; /* for FORM_CODES */
    bool local;     /* a date's seconds are those of its own clock, not of UTC */
    bool tolerant;  /* it is only to be described, so a column that jobs may not use is read too */
    const Convention *trained; /* how a model's column was written, or NULL */
    /* A lag or a moving mean, which `name` spells and only forecast/lags.h can supply. Unless
     * `variant` is 0, it is as one model's backtest knows it. */
    bool looks_back;
    size_t variant;
} ColumnRequest;

typedef struct {
    const ColumnRequest *items;
    size_t count;
    bool precise; /* give numbers their low words too */
} ColumnRequests;

/* One requested column of a batch, in the field that its form names. Infinite cells are passed on.
 */
typedef struct {
    Numbers numbers;
    const int32_t *codes;
    const Text *texts;
} Column;

enum { BATCH_ROWS = 512 };

/* A place between two rows. */
typedef struct {
    uint64_t offset; /* in the source's own terms: bytes of a file, rows of an array */
    int64_t row;     /* rows before it */
    int64_t line;    /* of the next row, as messages give it */
} Position;

/* For a position whose rows and lines were counted from `by`. Its offset is absolute already. */
static inline Position position_advanced(Position position, Position by) {
    return (Position){position.offset, position.row + by.row, position.line + by.line};
}

/* Valid until the cursor's next call. Where a batch ends may depend on whether cells are requested,
 * but not on the other requests: the column store gives the same batches to every scan. */
typedef struct {
    size_t rows;           /* at most BATCH_ROWS; 0 at the end of the unit */
    const Column *columns; /* one for each request */
    int64_t first_row;
    int64_t first_line;
    const int64_t *lines; /* of each row, or NULL if they follow on from first_line */
    const bool *to_come;  /* NULL, or which rows are a forecast's future, and count as unread */
    Upcoming *upcoming;   /* what the next batch will be read from, or NULL */
} Batch;

static inline int64_t batch_line(const Batch *batch, size_t row) {
    return batch->lines ? batch->lines[row] : batch->first_line + (int64_t)row;
}

/* The head of each kind of source's own cursor. */
typedef struct {
    Position position; /* of the next row; exact after `seek` and at the end of a unit */
} Cursor;

/* A row's place, as messages give it. */
typedef struct {
    const char *name; /* of its file; NULL for a table in memory */
    int64_t line;
} Place;

struct Executor;
struct Scan;

typedef struct {
    /* Optional. Called on one thread before each pass: settles how the requested columns read,
     * and notices a table that has changed. */
    taut_status (*prepare)(taut_source *source, const ColumnRequests *requests, taut_error *error);

    /* The cursor lives in `arena`. `requests` outlives it. */
    taut_status (*open_cursor)(const taut_source *source, const ColumnRequests *requests,
                               Arena *arena, Cursor **cursor, taut_error *error);

    /* Moves to `start`, the first row of `unit`. With no `start` it finds or guesses that place,
     * and counts rows and lines from 0; in unit 0 the place and the line are always the true ones.
     * A unit has no rows if a long row covers it. */
    taut_status (*seek)(Cursor *cursor, size_t unit, const Position *start, taut_error *error);

    taut_status (*next)(Cursor *cursor, Batch *batch, taut_error *error);

    /* Optional. Called on one thread after each pass that read every row without an error. */
    taut_status (*conclude)(taut_source *source, const ColumnRequests *requests, taut_error *error);

    /* Optional. Adds notes on how the table was read. */
    void (*add_notes)(const taut_source *source, Notes *notes);

    /* Optional, for a source of several files, through which lines run on. The file that a line is
     * in, and its own line there. `line` may be 0. Safe on any thread. */
    Place (*place)(const taut_source *source, int64_t line);

    /* Set instead of all the above by a source whose rows are elsewhere: it runs whole scans. */
    taut_status (*run_scan)(struct Executor *executor, struct Scan *scan, Arena *arena);

    /* Optional, beside run_scan. Opens the same table as a source whose rows are read here. */
    taut_status (*fetch)(const taut_source *source, taut_source **fetched, taut_error *error);
} SourceKind;

/* A decision about how a table reads, for `inspect`: {"delimiter", ";"}. */
typedef struct {
    const char *name, *value;
} SourceFact;

/* The head of each kind of source's own struct, all of which lives in `arena`. */
struct taut_source {
    const SourceKind *kind;
    Arena arena;
    const char *name; /* of a file; NULL for a table in memory */
    Schema schema;
    const SourceFact *facts;
    size_t fact_count;
    size_t unit_count;    /* at least 1 */
    int64_t row_estimate; /* a rough figure, the same on every run */
    /* If not 0, every unit but the last has this many rows, and row_estimate is exact. */
    size_t unit_rows;
    size_t cursor_column_bytes; /* what a cursor holds for each request, if that is much */
    size_t cursor_columns;      /* that a cursor reads even if fewer are requested */
};

/* A zeroed source of `size` bytes that starts with the struct above, or NULL. */
taut_source *source_new(const SourceKind *kind, size_t size);

Place source_place(const taut_source *source, int64_t line);

/* Puts "FILE:LINE: " or "row N: " before an error's message, records the place (`column` counts
 * from 1, and either may be 0), and returns the error's status. */
taut_status source_locate(const taut_source *source, int64_t line, size_t column,
                          taut_error *error);
