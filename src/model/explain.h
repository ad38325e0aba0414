/* Putting into words what happened to a fit's rows and levels. */
#pragma once

#include "model/job.h"

/* Notes on factors with a single level, and on levels that look like spellings of each other. */
void explain_levels(const Job *job, const Design *design, const Layout *layout);

/* "Rainfall (12), Sales (3)": the dropped rows that lacked each column. */
const char *explain_missing(Arena *arena, const Design *design, const Tally *tally);

/* `shop = "Leeds"`: an example of what a fit never saw. */
const char *explain_unseen(Arena *arena, const Design *design, UnseenCell unseen);

/* These fail, with the reason. */
taut_status explain_no_rows(const Executor *executor, const Design *design, const Tally *tally);
taut_status explain_out_of_range(const Executor *executor, const Design *design);
taut_status explain_wrong_count(const Job *job, const Layout *layout);
