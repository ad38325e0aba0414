/* S itself. Where levels are poorly connected it has far fewer entries than there are cells, and
 * that is also where many products with it are needed. */
#pragma once

#include "estimators/absorbed/reduced.h"

/* An unknown's entries: first with the others of its factor, negated, and then with those of later
 * factors. The diagonal is what makes the first kind add up to 0. */
typedef struct {
    uint32_t own_count, count;
    uint32_t *columns;
    double *values;
} EntryRow;

/* `*rows` has one for each unknown. It is NULL if they would not pay. */
taut_status entries_find(Arena *arena, Team *team, const Reduced *reduced, EntryRow **rows,
                         taut_error *error);

/* out = S in */
void entries_multiply(const EntryRow *rows, size_t size, const Quad *in, Quad *out);
