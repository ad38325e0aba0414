/* A data frame keeps dates such as 01/31/2025 as text. A split at random would then mix the future
 * into the training rows, where the same table as a file is split by time. */
#pragma once

#include "table/source.h"

/* Whether most of a text column's first values are dates. */
taut_status holds_text_dates(const taut_source *source, size_t column, Arena *scratch, bool *holds,
                             taut_error *error);

/* Fails if a table other than a file has such a column. With a `name`, it looks at that column
 * alone. */
taut_status refuse_text_dates(const taut_source *source, const char *name, taut_error *error);
