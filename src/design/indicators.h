/* The terms x[missing] of --impute.
 *
 * Only a column that has missing cells gets one, which is not known until rows have been read. So
 * indicators come after all that the formula makes, and can be added to a copy of a design. */
#pragma once

#include "design/bind.h"

/* Lists the design's gaps, and adds the indicators that its spec names. */
taut_status bind_indicators(Binder *binder);

/* `wanted` has an entry for each of the design's gaps. If any of those lacks an indicator, the
 * design is replaced by one that has it, and that reads the same columns into the same codes. */
taut_status design_add_indicators(Arena *arena, const bool *wanted, const Design **design,
                                  taut_error *error);
