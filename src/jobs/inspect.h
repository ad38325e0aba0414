/* How a table reads, column by column. */
#pragma once

#include "table/source.h"

typedef struct {
    const char *label;
    int64_t rows;
} LevelCount;

enum { MOST_LISTED_LEVELS = 20 };

typedef struct {
    ColumnInfo info;
    int64_t missing;
    const char *problem; /* what would stop a fit that used the column, or NULL */
    const char *remedy;  /* may be NULL */

    /* Numbers, or a date's seconds; NaN for text */
    double least, greatest, mean, sd;
    double correlation; /* with the target, over the rows that have both */

    /* Text */
    bool too_many_levels; /* to count; then there are none below */
    size_t level_count;
    LevelCount *commonest; /* up to MOST_LISTED_LEVELS of them, in order */
    size_t commonest_count;
} ColumnSummary;

static inline const char *summary_type_name(const ColumnSummary *column) {
    return column->info.unreadable ? "other" : column_type_name(column->info.type);
}

typedef struct Inspection {
    const char *name; /* of the file, or NULL */
    SourceFact *facts;
    size_t fact_count;
    ColumnSummary *columns;
    size_t column_count;
} Inspection;
