/* A generated table of two daily series as Arrow streams, which allocate nothing. Its columns are
 * the date `t`, the dictionary `s`, the text `note`, and `y`, which has a missing cell. */
#pragma once

#include "taut.h"

enum { STREAM_PARTS = 2, STREAM_PART_ROWS = 24 };

/* A source of the parts from `first` up to `end`, with a record batch for each. */
taut_status stream_open(size_t first, size_t end, taut_source **source, taut_error *error);

/* As taut_parts.read. */
int stream_read(void *context, size_t part, const taut_part_column *columns, size_t count,
                struct ArrowArrayStream *batches);

/* How many streams, schemas and batches have been given out and not released. */
int stream_unreleased(void);
