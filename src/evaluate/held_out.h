/* The held-out rows' predictions, as CSV. */
#pragma once

#include "evaluate/study.h"

/* Writes a line for each usable test row of a scored study of one model, in the table's order, to
 * the options' `held_out`. */
taut_status held_out_write(const Study *study);
