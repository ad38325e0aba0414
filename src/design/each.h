/* The levels of --each: the cells of one column, or of several crossed. Each has a fit of its own.
 * They are far more than a factor may have, and make no columns. */
#pragma once

#include "design/bind.h"

/* Finds the spec's columns and marks them `reserved`, for `.` to leave out. */
taut_status each_resolve(Binder *binder, bool *reserved);

/* Requests those columns, once the formula has made its own requests. */
taut_status each_bind(Binder *binder);

static inline Levels *each_column_levels(const Design *design, size_t column) {
    return design->program.requests[design->each.requests[column]].levels;
}

static inline const char *each_column_name(const Design *design, size_t column) {
    return design->program.requests[design->each.requests[column]].name;
}

/* A level's label in one of the columns. */
Text each_level_label(const Design *design, int32_t code, size_t column);

/* "Leeds" or "Leeds, toys" */
const char *each_level_name(Arena *arena, const Design *design, int32_t code);

/* `shop = "Leeds" with aisle = "toys"` */
const char *each_level_words(Arena *arena, const Design *design, int32_t code);

/* Puts codes in the order that a factor's levels would have, by one column after another. */
taut_status each_sort(const Design *design, int32_t *codes, size_t count, taut_error *error);
