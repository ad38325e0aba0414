/* How far rows lie from the fitted ones: x' C x, with C the inverse of X'WX. Times a fitted row's
 * weight, it is that row's entry on the hat matrix's diagonal. */
#pragma once

#include "design/plane.h"
#include "numeric/matrix.h"

/* `entries` is room for layout_most_entries. The result is NaN if the row has an unseen level. */
double leverage_of_row(const Plane *plane, const Matrix *inverse, const Design *design,
                       const Rows *rows, size_t row, Entry *entries);
