/* A table in memory: what the array and Arrow sources both are. */
#pragma once

#include "table/source.h"
#include "table/vector.h"

/* A column's cells, as vectors end to end. There is at least one, and only a lone one is empty. */
typedef struct StoredColumn {
    Vector *vectors;
    size_t count, capacity;
    taut_local_clock clock;
    const struct StoredColumn *local; /* the same dates on that clock, once requested */
} StoredColumn;

typedef struct {
    taut_source head;
    StoredColumn *columns;
    size_t rows;
    bool is_matrix; /* its numbers are only numbers: no name or pattern makes them dates or codes */
} MemorySource;

/* As taut_source_from_arrays, for the columns of a taut_problem. */
taut_status matrix_source_new(const taut_array *columns, size_t column_count, size_t rows,
                              taut_source **source, taut_error *error);

/* Makes a source, has `fill` give it its rows and named columns, and works out the rest. */
taut_status memory_source_new(taut_status (*fill)(MemorySource *, void *, taut_error *),
                              void *context, taut_source **source, taut_error *error);

/* Makes room for `count` columns. */
taut_status memory_source_allot(MemorySource *source, size_t count, taut_error *error);

/* Decides each column's type from its storage and its first values. */
taut_status memory_source_find_types(MemorySource *source, taut_error *error);

/* Asks a column's clock for its local dates. */
taut_status arrays_fetch_local(MemorySource *source, size_t index, taut_error *error);

/* Gives a column the order of its dictionary, as the order of its levels. */
taut_status memory_source_order_levels(MemorySource *source, size_t index, taut_error *error);

/* A source of the next batch that has rows, or of no rows if the stream has ended. */
taut_status arrow_next_batch(struct ArrowArrayStream *stream, taut_source **source,
                             taut_error *error);

/* Reports a stream's errno value, and its `reason` unless that is NULL. */
taut_status arrow_failure(int number, const char *reason, taut_error *error);

/* Fills one column from an Arrow stream of its cells. */
taut_status arrow_import_column(MemorySource *source, size_t column,
                                struct ArrowArrayStream *stream, taut_error *error);
