/* Places on a sheet, as references write them: B2, or $B$2:$B$16. */
#pragma once

#include "base/ascii.h"

enum { SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14 };

/* Rows and columns count from 1. A range that is all zeros is empty. */
typedef struct {
    int top, left, bottom, right;
} Range;

/* Takes the letters off the front of a reference. It gives 0 if there are none. */
static inline int take_column(const char **text) {
    int column = 0;
    for (*text += **text == '$'; **text >= 'A' && **text <= 'Z' && column <= SHEET_COLUMNS; ++*text)
        column = column * 26 + (**text - 'A' + 1);
    return column;
}

/* Widens a range to take in another. */
void range_include(Range *range, Range other);

/* Takes one cell, or two corners and their colon, off the front of `text`. */
bool take_range(const char **text, Range *range);

/* "AB12". */
typedef struct {
    char text[16];
} CellName;

CellName cell_name(int row, int column);

/* Whether a formula in that cell does nothing but sum up, or average, other rows of its column. */
bool formula_summarises_column(const char *formula, int row, int column);
