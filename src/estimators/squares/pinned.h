/* Robust standard errors judge a row's noise by its residual, and a cluster's by its total score.
 * A level is pinned if the fit hides that: it has no more rows than coefficients of its own, or it
 * lies within one cluster. An estimate that rests on such a level would seem far surer than it is.
 *
 * That is the level's own estimate or, if it is the reference, each that is measured from it. */
#pragma once

#include "estimators/squares/nesting.h"

/* Sets `pinned` for each such column of the layout. `nesting` is NULL without clusters. */
taut_status find_pinned(const SquaresFit *fit, const NestingState *nesting, Arena *scratch,
                        bool *pinned, taut_error *error);
