/* A table in memory, as chunks of rows: what the array and Arrow sources both are. */
#pragma once

#include "table/source.h"
#include "table/vector.h"

typedef struct {
    const Vector *vectors; /* one for each column */
    size_t first_row, rows;
} Chunk;

typedef struct {
    taut_source head;
    Chunk *chunks; /* at least one, which may have no rows */
    size_t chunk_count;
    size_t rows;
} MemorySource;

/* Makes a source, has `fill` give it its chunks and its columns' names, and works out the rest. */
taut_status memory_source_new(taut_status (*fill)(MemorySource *, void *, taut_error *),
                              void *context, taut_source **source, taut_error *error);

/* Decides each column's type from its storage and its first values. */
taut_status memory_source_survey(MemorySource *source, taut_error *error);
