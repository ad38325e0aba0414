/* Cells that hold a number and something more: 74 bhp, 1.2K, 1:45 or <0.5. */
#pragma once

#include "table/convention.h"
#include "table/written_number.h"

typedef struct {
    Text number, unit;
    bool attached; /* no space is between them */
} Quantity;

/* Yields false unless `text` is a number and then a unit. 2. Married, 1st and 5pm are not. */
bool quantity_split(Text text, Quantity *quantity);

/* The power of ten that K, M or B stands for; or 0. */
int unit_magnitude(Text unit);

/* Reads 1:45, 26:03:09.5 or, as minutes and seconds, 1:23.4. Returns its clock unit, or NULL. */
const char *duration_read(Text text, Dd *seconds);

/* Reads a cell that is in the convention's unit. `number` is the part that has any currency. */
bool quantity_read(Text text, char mark, const Convention *convention, Dd *value, Text *number);

/* <0.5, >= 100 or ~7. */
bool is_bound(Text text);

/* A dash, a star or the like, which stands where a value is lacking, or is zero. */
bool is_placeholder(Text text);
