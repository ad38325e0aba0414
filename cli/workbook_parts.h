/* What a workbook's sheets have in common: their list, shared strings and cell styles. */
#pragma once

#include "workbook_archive.h"

#include <stdio.h>

enum { MOST_SHEETS = 4096, PART_NAME_BYTES = 256 };

typedef struct {
    char name[128];
    char id[64];                /* of its relationship to the workbook */
    char part[PART_NAME_BYTES]; /* empty for a chart */
    bool hidden;
} Sheet;

/* How a style shows a number. */
typedef enum { AS_NUMBER, AS_PERCENTAGE, AS_DATE, AS_TIME } Display;

typedef struct {
    Archive archive;
    Sheet *sheets;
    size_t sheet_count;
    bool counts_from_1904;
    Heap strings;       /* each with its terminator */
    Heap string_starts; /* uint32_t */
    Heap displays;      /* a byte for each cell style */
} Workbook;

/* Reads all but the sheets' cells. Set `archive.path` and `.error` first, and free it regardless.
 */
taut_status workbook_read_parts(Workbook *workbook);
void workbook_free(Workbook *workbook);

/* Follows the text of a string item, which may come in runs, and with a pronunciation to ignore.
 * Call it at the start and the end of every element. */
void follow_rich_text(XmlReader *reader, Heap *text, bool *phonetic, const char *name, bool start);

/* A table has at least three rows of two cells or more, which a cover sheet seldom has. */
typedef enum { HOLDS_NOTHING, HOLDS_CELLS, HOLDS_TABLE } SheetContent;

taut_status sheet_glance(const Workbook *workbook, const Sheet *sheet, SheetContent *content);

/* How wide a table is shows only at its end, so its rows first go to a draft: each as CSV, after
 * its number and the count of its fields. Rows and columns count from 1. */
typedef struct {
    FILE *file;
    char mark; /* the decimal mark to write */
    uint64_t bytes;
    long first_row, last_row, first_column, last_column; /* that hold anything, or 0 */
} Draft;

/* Widens the draft's extent to take in a cell, which is in its last row or a later one. */
void draft_include(Draft *draft, long row, long column);

taut_status sheet_draft(const Workbook *workbook, const Sheet *sheet, Draft *draft);

/* The same for a document that holds some of a sheet's rows. They must state their numbers. */
taut_status sheet_draft_piece(const Workbook *workbook, const Heap *document, Draft *draft);

/* Does the work of sheet_draft on several threads, or gives up and leaves the draft spoilt. */
bool sheet_draft_in_pieces(const Workbook *workbook, const Sheet *sheet, int threads, Draft *draft);

/* Drops the empty columns on the left, and gives every row that has cells all the others. */
taut_status draft_copy_padded(const Archive *archive, const Draft *draft, FILE *csv);
