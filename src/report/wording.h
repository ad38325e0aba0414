/* The words that tables, verdicts and charts share. */
#pragma once

#include "evaluate/result.h"
#include "report/figures.h"

/* A measure of error in the target's units. */
typedef struct {
    const char *option;  /* "rmse" */
    const char *heading; /* "RMSE" */
    const char *meaning; /* "typical error (RMSE)" */
    size_t offset;       /* in taut_metrics */
} Measure;

/* The one that a loss minimises. */
const Measure *measure_of_loss(Loss loss);

/* The one that ranks a comparison. */
const Measure *measure_of_ranking(const taut_result *comparison);

double measure_in(const Measure *measure, const taut_metrics *metrics);

static inline bool is_ordered(const SplitSummary *split) {
    return split->kind == SPLIT_TIME || split->kind == SPLIT_LAST;
}

/* "least squares", "least absolute error" or "quantile 0.9" */
Figure loss_words(Loss loss);

/* What a fit estimates, and its baseline predicts: "mean", "median" or "0.9 quantile". */
Figure centre_words(Loss loss);

/* "95%", "99.5%" */
Figure level_words(double level);

/* What tells one model of a comparison from the others: its formula, its loss, or both. */
const char *model_words(Arena *arena, const taut_result *comparison, size_t rank);
