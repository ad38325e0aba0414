/* A source made of the first rows of each of another's units: a sample that is spread evenly over a
 * long table, and costs only its share of a scan to read. */
#pragma once

#include "table/source.h"

typedef struct {
    taut_source head;
    taut_source *whole;
    const Position *starts; /* of the whole's units */
    size_t rows_wanted;     /* of each unit; it gives whole batches */
} ThinnedSource;

/* About one row in `thinning`. It borrows its arguments, and needs no freeing. */
ThinnedSource source_thinned(taut_source *whole, const Position *starts, size_t thinning);

/* The same for about so many of the table's first rows, but no more than its first unit has. */
ThinnedSource source_head(taut_source *whole, const Position *starts, size_t rows);
