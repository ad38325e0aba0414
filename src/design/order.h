/* The order of a factor's levels. It depends on their labels alone, never on their codes. */
#pragma once

#include "design/layout.h"

/* `seen` has an entry for each grouping. */
taut_status order_levels(Arena *arena, const Design *design, size_t factor, const CellsSeen *seen,
                         LevelOrder *order, taut_error *error);

/* One of the labels that make up a cell's: see Grouping.cells. */
Text label_in_cell(Levels *cells, int32_t cell, size_t position);

/* The code of the level that a cell has in the grouping's factor at `position`. */
int32_t level_in_cell(const Design *design, const Grouping *grouping, int32_t cell,
                      size_t position);
