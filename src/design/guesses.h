/* What a prediction under --impute has to guess, and how unsure that leaves it.
 *
 * `coefficients` are for the layout's columns, and results are in the target's scaled units. */
#pragma once

#include "design/layout.h"

static inline bool layout_guesses_levels(const Layout *layout) {
    return layout->learnt && layout->learnt->grouping_count > 0;
}

/* The coefficient that a block takes for a cell that the fit never saw. It is the average over the
 * fitted rows, of those that share as many of the cell's levels as they can. */
Dd unseen_coefficient(const Layout *layout, const Dd *coefficients, const Design *design,
                      size_t block, int32_t cell);

/* The column of the block's commonest cell, or CELL_IS_REFERENCE. An average is known about as well
 * as that cell's effect is, so it stands for an unseen cell in leverages. */
int32_t commonest_column(const Layout *layout, const Design *design, size_t block);

/* How much the row's prediction would vary, if what was filled in or averaged took the values that
 * it has in the fitted rows. The guesses are taken to be independent. */
double guess_variance(const Layout *layout, const Dd *coefficients, const Rows *rows, size_t row);
