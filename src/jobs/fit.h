/* The steps of a fit of all rows, which a forecast takes too. */
#pragma once

#include "evaluate/result.h"

/* `group` has one fit. Its scan also looks for sentinels, and gathers the rows that charts draw. */
taut_status fit_and_look(Job *job, FitGroup *group, taut_result *result);

/* Gives the result its model, its counts of rows and its training error. */
taut_status fit_report(Job *job, const FitGroup *group, taut_result *result);
