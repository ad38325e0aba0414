/* How a column is written, as far as a model must remember it in order to read other tables.
 *
 * What a new table shows clearly comes first. The model's convention settles what is left open,
 * such as 1.250 or 01/02/2024, and its words for a missing cell always apply. */
#pragma once

#include "base/wire.h"

typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } DateOrder;

/* Ways to write a date as a number. */
typedef enum {
    NOT_NUMBERED,
    NUMBERED_DAYS,    /* 45810, a spreadsheet's serial number */
    NUMBERED_DIGITS,  /* 20250602, 202506 or 202506021430 */
    NUMBERED_SECONDS, /* since 1970, or thousandths, millionths or billionths of them */
} DateNumbering;

enum { UNIT_CAPACITY = 32 };

/* All zero for a column that shows nothing. */
typedef struct {
    char mark;                /* the decimal mark, the other one being for thousands; or 0 */
    char unit[UNIT_CAPACITY]; /* "%", "$" or "bhp" */
    bool small;               /* no unit, and no number above 2: they may be fractions of 1 */
    bool abbreviated;         /* K, M and B stand for thousands, millions and billions */

    DateOrder order;
    DateNumbering numbering;
    int first_year; /* of the hundred that two-digit years stand for */
    const char *date_format;

    const char **missing; /* the words of --na */
    size_t missing_count;
} Convention;

/* Durations and times of day count in days, as in a spreadsheet. Their unit is "h:mm" or "h:mm:ss",
 * and a column cannot mix those: beside 1:55:03, 25:30 may well be minutes and seconds. */
static inline bool is_clock_unit(const char *unit) {
    return strncmp(unit, "h:mm", strlen("h:mm")) == 0;
}

/* Ignores a plural and, but for one letter, the case; and knows USD for $. */
bool units_agree(Text a, Text b);

/* A column's own convention, with what it leaves open taken from `trained`, which may be NULL. The
 * missing words are the model's alone. */
Convention convention_settle(const Convention *own, const Convention *trained);

/* A failure to allocate stays with the arena, here and below. */
Convention convention_copy(Arena *arena, const Convention *convention);
void convention_transfer(Wire *wire, Convention *convention);

/* As settings such as "decimal=,", "unit=%" and "na=-200", for a model's file. */
const char **convention_write(Arena *arena, const Convention *convention, size_t *count);

/* Adds one of those to a convention that began as zeros. Yields false if it is none. */
bool convention_read(Arena *arena, const char *setting, Convention *convention);
