/* Putting into words what happened to a fit's rows and levels. */
#pragma once

#include "model/job.h"

/* Notes on factors with a single level, and on levels that look like spellings of each other. */
void explain_levels(const Job *job, const Design *design, const Layout *layout);

/* "Rainfall (12), Sales (3)": the dropped rows that lacked each column. */
const char *explain_missing(Arena *arena, const Design *design, const Tally *tally);

/* The same for the cells that --impute filled. */
const char *explain_imputed(Arena *arena, const Design *design, const Tally *tally);

/* Whether it would keep some of the dropped rows. */
bool impute_would_help(const Design *design, const Tally *tally);

/* A sentence, with a space before it, if --impute would give such a row a prediction; or "". */
const char *explain_cure(const Design *design, Obstacle unseen);

/* `a level that the fit never saw, such as shop = "Leeds"`: why a row has no prediction. */
const char *explain_unseen(Arena *arena, const Design *design, Obstacle unseen);

/* "line 7", "line 7 of march.csv" or "row 7". */
const char *explain_line(Arena *arena, const taut_source *source, int64_t line);

/* The file that a line is in if the source has several, and otherwise NULL. */
const char *file_among_many(const taut_source *source, int64_t line);

/* FAIL, for a fault of an executor's table as a whole. The message starts with the table's name. */
#define FAIL_TABLE(executor, ...)                                                                  \
    (error_set((executor)->error, TAUT_BAD_DATA, __VA_ARGS__),                                     \
     source_locate((executor)->source, 0, 0, (executor)->error))

/* These fail, with the reason. */
taut_status explain_no_rows(const Executor *executor, const Design *design, const Tally *tally);
taut_status explain_out_of_range(const Executor *executor, const Design *design);
taut_status explain_wrong_count(const Job *job, const Layout *layout);
