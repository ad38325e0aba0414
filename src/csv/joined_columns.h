/* Matches the columns of many files by their names. */
#pragma once

#include "csv/joined.h"

typedef struct {
    const char *name;
    const char *first_file; /* that has it */
    const char *last_file;
    const char *lacked_by; /* the first file that does not, or NULL */

    const taut_error *fault; /* why some file's column may not be used, or NULL */
} JoinedColumn;

/* Set `arena`, and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    JoinedColumn *items; /* in the order in which they were met */
    size_t count, capacity;
    const char *first_file;
} JoinedColumns;

/* Sets the member's `columns` and `numeric`. A failure to allocate stays with the arena. */
void joined_columns_add(JoinedColumns *columns, Member *member, const taut_source *file);

Text joined_columns_header(const JoinedColumns *columns, char delimiter, bool quoted, Arena *arena);

/* Tells the open source which columns no job may use. */
void joined_columns_refuse(const JoinedColumns *columns, DerivedSource *derived);
