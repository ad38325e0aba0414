/* From a field, as it is written, to the cell that it holds. */
#pragma once

#include "base/ascii.h"
#include "table/label.h"

typedef struct {
    Text text; /* inside the quotes if there are any; otherwise the whole field */
    bool quoted;
    bool escaped; /* quotes in the text are still doubled */
} Cell;

/* A field that goes on after its closing quote, like `"12" pizza`, counts as unquoted. */
Cell cell_of(Text field);

/* The cell's exact text, copied to `arena` only if it is escaped. */
taut_status cell_text(Cell cell, Arena *arena, Text *text, taut_error *error);

/* What is read as a number, a date or a missing value. */
static inline Text field_content(Text field) {
    return trim_blanks(cell_of(field).text);
}
