/* Cells of the CSV that Taut writes. */
#pragma once

#include "base/buffer.h"

/* NA unless the number is finite. */
void csv_add_number(Buffer *out, double value);

/* The last cells of a line, and its end. */
void csv_end_line(Buffer *out, const double *numbers, size_t count);

/* Quoted if need be. Unless `verbatim`, text that a spreadsheet would run as a formula gets a
 * leading apostrophe. */
void csv_add_text(Buffer *out, Text text, bool verbatim);
