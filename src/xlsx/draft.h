/* How wide a sheet's table is, which cells are merged and how its columns write their numbers show
 * only at its end. So its rows first go to a draft, and table.c then makes the CSV text. */
#pragma once

#include "csv/cell.h"
#include "table/written_number.h"
#include "xlsx/book.h"
#include "xlsx/range.h"

/* Some of a sheet's rows. */
typedef struct {
    int count, first, last;
} RowTally;

/* What was met in one column. */
typedef struct {
    int numbers;                  /* stored as such, dates included */
    int clocks;                   /* those of them that are shown as a time */
    int texts[UNCLEAR_COMMA + 1]; /* by what they show of a decimal mark */
    RowTally unclear;             /* text that is a number, but which one depends on the mark */
    RowTally empty_formulas;      /* saved with no value */
    RowTally blank_formulas;      /* saved with 0 or "", which may stand for no value */
    RowTally other_formulas;
} ColumnTally;

/* In a draft's text, this comes before each line of CSV. The line starts at column A. */
typedef struct {
    int number;
    uint32_t length;
    uint32_t beside_numbers; /* it has several cells and some number, as no title has */
} DraftRow;

typedef struct {
    Buffer text;          /* the latest rows */
    Input *spool;         /* the rows before those; NULL if there is no need to let them go */
    Range extent;         /* of the cells that hold anything */
    ColumnTally *columns; /* from column A to the extent's last */
    size_t column_capacity;
    RowTally hidden;
    RowTally summaries; /* formulas that sum up other rows, and are not in the text */
    Buffer merges;      /* each a Range */
} Draft;

/* What drafting needs to know. */
typedef struct {
    const Book *book;
    const Sheet *sheet;
    const MissingTokens *missing;
    uint64_t most_bytes; /* of text */
} Drafting;

static inline Draft draft_new(Arena *arena, Input *spool) {
    return (Draft){.text.arena = arena, .spool = spool, .merges.arena = arena};
}

/* Reads the whole sheet, and leaves all its rows in the spool. */
taut_status draft_sheet(const Drafting *drafting, Draft *draft, taut_error *error);

/* Reads a document that holds some of a sheet's rows. They must state their numbers. */
taut_status draft_piece(const Drafting *drafting, Text document, Draft *draft, taut_error *error);

/* Does the work of draft_sheet on the team's threads, or gives up and leaves the draft spoilt. */
bool draft_sheet_in_pieces(const Drafting *drafting, Draft *draft);

void row_tally_merge(RowTally *tally, RowTally later);
