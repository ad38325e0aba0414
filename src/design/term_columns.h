/* A formula's terms, as users see them among the coefficients. */
#pragma once

#include "design/layout.h"

/* "x:day". Never NULL. */
static inline const char *term_label(Arena *arena, const Terms *terms, size_t term) {
    Buffer name = {.arena = arena};
    for (size_t i = 0; i < terms->terms[term].count; i++)
        buffer_print(&name, "%s%s", i ? ":" : "",
                     terms->variables[terms->terms[term].variables[i]].label);
    return buffer_string(&name);
}

static inline bool term_has_column(const BoundTerm *term, ColumnOrigin origin) {
    bool dense = origin.block == DENSE_BLOCK;
    for (size_t i = 0; dense == (term->grouping == NO_INDEX) && i < term->part_count; i++)
        if ((int32_t)term->parts[i] == (dense ? origin.index : origin.block))
            return true;
    return false;
}
