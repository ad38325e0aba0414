/* The slopes are least squares on the columns less their effects (Frisch, Waugh and Lovell).
 *
 * A round corrects the effects, makes a pass for what they leave of the columns, and bounds the
 * error from that pass's own sums. One round is usual. An error in the effects is orthogonal to the
 * true columns, so it reaches the slopes only through its square. */
#pragma once

#include "estimators/absorbed/reduced.h"
#include "estimators/absorbed/within.h"
#include "estimators/squares/normal.h"

/* What a fit works with, beside its SquaresFit. */
typedef struct {
    Census census;
    Demeaning demeaning;
    double *spreads; /* of each column within the levels, and then of the target */
    double log_weights;
} Within;

/* `fit` has its layout and its sums, and gains its solution. `within` has its census, and gains the
 * rest in `arena`. Fails if the slopes cannot be had to nine digits. */
taut_status find_slopes(Job *job, Arena *arena, const Reduced *reduced, SquaresFit *fit,
                        Within *within);
