/* Comparing a column of text with a constant or with another column. */
#pragma once

#include "design/program.h"
#include "kernels/kernels.h"

/* Gives each row one of `outcomes`, or NaN if a cell is missing. */
void compare_labels(const Step *step, Outcomes outcomes, const Batch *batch, double *out);
