/* The CSV that Taut writes. */
#pragma once

#include "base/buffer.h"

/* A cell for each line, in one of the two fields. A number that is not finite is written as NA. */
typedef struct {
    const double *numbers;
    const Text *texts;
} CsvColumn;

enum { MOST_NUMBER_COLUMNS = 5 };

typedef struct {
    const CsvColumn *columns;
    size_t column_count, line_count;
    /* Otherwise text that a spreadsheet would run as a formula gets a leading apostrophe. */
    bool verbatim;
} CsvLines;

void csv_add_lines(Buffer *out, const CsvLines *lines);

/* One cell of text, and the comma after it: for a header. */
void csv_add_name(Buffer *out, const char *name, bool verbatim);
