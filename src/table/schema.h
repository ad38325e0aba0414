/* The names and types of a table's columns. */
#pragma once

#include "table/convention.h"

typedef enum {
    COLUMN_NUMBER,
    COLUMN_DATE,
    COLUMN_TEXT,
    COLUMN_EMPTY, /* no cell in it has a value */
} ColumnType;

typedef struct {
    const char *name; /* "" if it has none */
    ColumnType type;
    /* Text of which over half of the first 1,000 values, and at least 20, are distinct. */
    bool identifies_rows;
    bool dates_as_text;    /* set in a partition's outline: the driver cannot look at the cells */
    const char *notation;  /* how it is written, if not plainly, for `inspect`: "day first" */
    Convention convention; /* the same, for a model to save */

    bool unreadable;   /* its cells are lists, say, as `notation` has it */
    bool mostly_empty; /* over half of its cells are missing */
    /* What a number column's name and first values show that it is, rather than a measure: */
    bool counts_rows; /* Id, No or Unnamed: 0 */
    bool holds_codes; /* a store's number, or a postcode */
    bool holds_years; /* in which the rows were observed */

    bool is_index; /* it labels the rows, as a level of a pandas index does */
    /* The levels of an ordered categorical, normalised and in their order; else none. */
    const char **categories;
    size_t category_count;
} ColumnInfo;

typedef struct {
    ColumnInfo *columns;
    size_t count;
    const ColumnInfo **by_name; /* from schema_index, or NULL */
} Schema;

/* How many of a column's first values are looked at to describe it. */
enum { SAMPLE_VALUES = 1000 };

static inline bool sample_identifies_rows(size_t values, size_t distinct) {
    enum { FEWEST_VALUES = 20 };
    return values >= FEWEST_VALUES && 2 * distinct > values;
}

taut_status column_check_readable(const ColumnInfo *column, taut_error *error);

/* "number", "date", "text" or "empty". */
const char *column_type_name(ColumnType type);

/* Spares schema_find a look at every name. They must not change afterwards. Copies come indexed. */
taut_status schema_index(Arena *arena, Schema *schema, taut_error *error);

/* Finds a column by its exact name or, failing that, in another letter case. It is an error if
 * there are several or none; the error then suggests the nearest name. */
taut_status schema_find(const Schema *schema, const char *name, size_t *index, taut_error *error);

/* The name that `name` is a likely slip for, or the start of; or NULL. */
const char *schema_nearest(Arena *arena, const Schema *schema, const char *name);

/* Fails if a column is on another scale than a model was trained on: fractions for percentages,
 * yen for dollars, or km for miles. */
taut_status column_check_scale(const ColumnInfo *column, const Convention *trained,
                               taut_error *error);

/* The column that time goes by when none is named, or NULL. */
const char *first_date_column(const Schema *schema);

bool schema_has_same_names(const Schema *a, const Schema *b);

taut_status schema_copy(Arena *arena, const Schema *schema, Schema *copy, taut_error *error);
void schema_transfer(Wire *wire, Schema *schema);
