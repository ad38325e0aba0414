/* Putting into words what happened to a fit's rows and columns. */
#pragma once

#include "model/fit.h"

/* Notes on aliased and collinear columns. */
void explain_dependence(const Job *job, const Fit *fit);

/* Notes on factors with a single level, and on levels that look like spellings of each other. */
void explain_levels(const Job *job, const Fit *fit);

/* "Rainfall (12), Sales (3)": the dropped rows that lacked each column. */
const char *explain_missing(const Job *job, const Tally *tally);

/* `shop = "Leeds"`: an example of what a fit never saw. */
const char *explain_unseen(const Job *job, UnseenCell unseen);

/* These fail, with the reason. */
taut_status explain_no_rows(const Job *job, const Tally *tally);
taut_status explain_out_of_range(const Job *job);
taut_status explain_wrong_count(const Job *job, const Layout *layout);
