/* What the pages ask of the library. A call's results are named outputs: see host_output. One that
 * fails returns false, and writes the outputs "message" and "hint". */
#pragma once

#include "taut.h"

/* Runs a job on an open file, as the command does. `settings` holds each option's name and then its
 * value, which is empty for a flag, and ends with an empty name.
 *
 *   job                   outputs
 *   inspect               json, tables
 *   numbers               values: see column_write
 *   evaluate, forecast    json, report, model, predictions
 *   predict               json, predictions, headings, blanks
 *
 * predict uses the model of the job before it. "blanks" holds the first rows that lack a
 * value of `column`: see BlankRows. */
bool run_job(int fd, const char *name, const char *job, const char *formula, const char *column,
             const char *settings);

/* ---- Shared by the files of this folder ----------------------------------------------------- */

/* Writes a double for each row, or NaN where the cell is missing, in pieces of whole ones. */
taut_status column_write(taut_source *table, const char *column, const taut_options *options,
                         taut_writer writer, taut_error *error);

enum { MOST_BLANK_ROWS = 500 };

/* Picks some rows out of predictions as they are written, for the page to show. Each of their cells
 * ends in a zero byte. It starts zeroed. */
typedef struct {
    size_t rows[MOST_BLANK_ROWS]; /* counted from 1, since the header is row 0 */
    size_t count, seen;

    size_t row, next; /* being written; among `rows` */
    bool in_quotes, after_quote;
} BlankRows;

/* Takes the output of column_write. */
taut_writer blank_rows_finder(BlankRows *blanks);

/* Takes the predictions, and writes them on as the outputs "predictions", "headings" and "blanks".
 */
taut_writer blank_rows_picker(BlankRows *blanks);
