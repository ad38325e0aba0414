/* Excel's .xlsx files. A sheet is written out as CSV, a line for each of its rows, and read so:
 *
 *   archive.c   unzips the workbook's parts, which xml.c parses
 *   book.c      lists the sheets, and reads their shared text and (styles.c) their styles
 *   choose.c    decides which sheet to read
 *   draft.c     turns its cells into fields (field.c), on several threads (pieces.c)
 *   table.c     lays the rows out, once the whole sheet has been seen
 *   xlsx.c      opens that text, and says what a user should know about the sheet */
#pragma once

#include "csv/input.h"
#include "table/source.h"

/* Whether the input is a zip archive, as every workbook is. */
bool xlsx_is(const Input *input);

/* The input stays the caller's, and is not needed afterwards. Free the source even on failure. */
taut_status xlsx_open(const Input *input, const char *name, const taut_options *options,
                      taut_source **source, taut_error *error);
