/* --original: reporting a fit of log(y), log1p(y) or sqrt(y) in y's own units. */
#pragma once

#include "model/estimator.h"

/* Once the groups are fitted, and if the job asks: gives each fit its Units, and a baseline in
 * them. It costs one scan for all. */
taut_status units_learn(Job *job, FitGroup *groups, size_t count);

/* Errors can be compared only in the same units. If the two designs' left sides differ but can be
 * undone to one column, this turns --original on. */
taut_status units_reconcile(Job *job, const Design *first, const Design *second);

/* Says that the predictions are not in the column's units, if they could have been. */
void units_note_transformed(const Job *job, const Design *design, const Units *units);

extern const PassKind smearing_pass;
