/* From a sheet's XML to CSV. */
#pragma once

#include "workbook_parts.h"

#include <stdio.h>

/* A table has at least three rows of two cells or more, which a cover sheet seldom has. */
typedef enum { HOLDS_NOTHING, HOLDS_CELLS, HOLDS_TABLE } SheetContent;

taut_status sheet_glance(const Workbook *workbook, const Sheet *sheet, SheetContent *content);

/* How wide a table is shows only at its end, so its rows first go to a draft: each as CSV, after
 * a DraftRow. Rows and columns count from 1. */
typedef struct {
    FILE *file;
    char mark; /* the decimal mark to write */
    uint64_t bytes;
    long first_row, last_row, first_column, last_column; /* that hold anything, or 0 */
} Draft;

typedef struct {
    long number, fields;
    size_t length;
} DraftRow;

/* Widens the draft's extent to take in a cell, which is in its last row or a later one. */
void draft_include(Draft *draft, long row, long column);

taut_status sheet_draft(const Workbook *workbook, const Sheet *sheet, Draft *draft);

/* The same for a document that holds some of a sheet's rows. They must state their numbers. */
taut_status sheet_draft_piece(const Workbook *workbook, const Heap *document, Draft *draft);

/* Does the work of sheet_draft on several threads, or gives up and leaves the draft spoilt. */
bool sheet_draft_in_pieces(const Workbook *workbook, const Sheet *sheet, int threads, Draft *draft);

/* Drops the empty columns on the left, and gives every row that has cells all the others. */
taut_status draft_copy_padded(const Archive *archive, const Draft *draft, FILE *csv);

/* These add a cell to a line of CSV. `stored` is a number as the sheet holds it. */
taut_status line_add_text(const Archive *archive, Heap *line, const char *text);
taut_status line_add_number(const Workbook *workbook, Heap *line, const char *stored,
                            Display display, char mark);
