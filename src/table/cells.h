/* Reads the cells of a table in memory by their column's convention. */
#pragma once

#include "table/source.h"

/* The column's own, settled by any model's. */
Convention cells_convention(const Schema *schema, const ColumnRequest *request);

/* Reads trimmed text as the request's type, with NaN for a missing value. Yields false if it is
 * neither. */
bool cell_read_text(Text text, const ColumnRequest *request, const Convention *convention,
                    Dd *value);

/* Whether text is one of the convention's words for a missing cell. */
bool cell_is_missing(Text text, const Convention *convention);

/* Whether stored numbers may stand for something else: dates, or missing cells. */
static inline bool cells_need_convention(const ColumnRequest *request) {
    return request->type == COLUMN_DATE || (request->trained && request->trained->missing_count);
}

/* Turns stored numbers into what they stand for. Returns how many it turned before one that is no
 * date. */
size_t cells_apply_convention(const ColumnRequest *request, const Convention *convention,
                              double *high, double *low, size_t count);
