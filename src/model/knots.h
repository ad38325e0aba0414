/* The knots of splines: exact quantiles of each fit's rows, in bounded memory. */
#pragma once

#include "model/estimator.h"

typedef struct KnotSearch KnotSearch;

/* Adds the first pass of the search to a scan. */
taut_status knots_plan(Job *job, const FitGroup *group, KnotSearch **search, Scan *scan);

/* Once that has run, makes any more scans that it needs. `learnt` has an entry for each fit. */
taut_status knots_find(Job *job, const KnotSearch *search, Learnt *learnt);
