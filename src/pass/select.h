/* Exact order statistics in bounded memory: the cuts of a split, and a target's quantile. Each pass
 * narrows the range that holds a wanted rank, until its keys are few enough to keep. */
#pragma once

#include "numeric/histogram.h"
#include "pass/executor.h"

typedef enum {
    SELECT_KEYS,   /* of the rows that count in a split: see STAGE_KEYS */
    SELECT_TARGET, /* of the usable rows, scaled, with their weights */
} Selected;

/* Set the first five fields, then call selection_survey. */
typedef struct {
    Executor *executor;
    const Design *design;
    Arena *arena;
    Selected selected;
    Subset rows; /* EVERY_ROW if the keys come from row numbers */

    double total; /* the count of rows, or their weight */
    double least, greatest;
    Tally tally;
    Histogram *survey;
} Selection;

taut_status selection_survey(Selection *selection);

/* For each of `ranks`, which count from 1, the least value that at least that many rows (or that
 * much weight) do not exceed. */
taut_status selection_find(const Selection *selection, const double *ranks, size_t count,
                           double *values);

extern const PassKind select_pass;
