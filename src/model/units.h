/* --original: reporting a fit of log(y), log1p(y) or sqrt(y) in y's own units. */
#pragma once

#include "model/estimator.h"
#include "scan/errors.h"

/* Once the groups are fitted, and if the job asks: gives each fit its Units, and a baseline in
 * them. It costs one scan for all, and more with --each. */
taut_status units_learn(Job *job, FitGroup *groups, size_t count);

/* Gives a pass a view and a Trial for each of the group's fits, on its own rows. */
taut_status units_plan_pass(const Job *job, const FitGroup *group, Pass *pass);

/* Errors can be compared only in the same units. If the two designs' left sides differ but can be
 * undone to one column, this turns --original on. */
taut_status units_reconcile(Job *job, const Design *first, const Design *second);

/* Says that the predictions are not in the column's units, if they could have been. */
void units_note_transformed(const Job *job, const Design *design, const Units *units);

extern const PassKind smearing_pass;
