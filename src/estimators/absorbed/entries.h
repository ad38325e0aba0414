/* S itself. Where levels are poorly connected it has far fewer entries than there are cells, and
 * that is also where many products with it are needed. */
#pragma once

#include "estimators/absorbed/reduced.h"

/* `*rows` has one for each unknown, with the entries of its own factor and then those of later
 * ones. It is NULL if they would not pay. */
taut_status entries_find(Arena *arena, Team *team, const Reduced *reduced, EntryRow **rows,
                         taut_error *error);
