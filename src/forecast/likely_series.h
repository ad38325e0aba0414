/* Guessing, from a table's first rows, which column tells its series apart. */
#pragma once

#include "model/job.h"

/* `repeats` says whether those rows repeat a time within the design's series. If so `columns` is
 * what --series would have to be for them not to, or NULL if no one more column would do. */
taut_status find_likely_series(const Job *job, const Design *design, bool *repeats,
                               const char **columns);
