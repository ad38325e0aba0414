/* What a fit's predictor needs: each level's effect on the target, and which rows it can predict.
 *
 * The effects are not unique. Any that add up to 0 in every fitted row could be added to them, and
 * a new row has a prediction only if that would not change it. So one such set is drawn at random,
 * the links, and a row is predicted if its links add up to 0. It has three parts:
 *
 *   - a number for each component of two factors, added to one and taken from the other
 *   - with three or more factors, what is left of the probe's effects, which has every other way
 *     in which they can stand in for each other, as age, period and cohort do
 *   - for each aliased feature, the effects that determine it: see Layout.dependency */
#pragma once

#include "estimators/absorbed/slopes.h"

/* Fills in the fit's linear predictor, in the job's scratch memory. */
taut_status make_predictor(const Job *job, const Reduced *reduced, const Within *within,
                           SquaresFit *fit);

/* Whether a term of an aliased column's dependency is more than rounding. */
bool dependency_term_matters(const SquaresFit *fit, const Within *within, size_t aliased,
                             size_t term);
