/* Cells of the CSV that Taut writes. */
#pragma once

#include "base/buffer.h"

/* NA unless the number is finite. */
void csv_add_number(Buffer *out, double value);

/* Quoted if need be. Unless `verbatim`, text that a spreadsheet would run as a formula gets a
 * leading apostrophe. */
void csv_add_text(Buffer *out, Text text, bool verbatim);
