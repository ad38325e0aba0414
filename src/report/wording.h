/* The words that tables, verdicts and charts share. */
#pragma once

#include "evaluate/result.h"
#include "report/figures.h"

/* "least squares", "least absolute error" or "quantile 0.9" */
Figure loss_words(Loss loss);

/* What a fit estimates, and its baseline predicts: "mean", "median" or "0.9 quantile". */
Figure centre_words(Loss loss);

/* "95%", "99.5%" */
Figure level_words(double level);

/* What tells one model of a comparison from the others: its formula, its loss, or both. */
const char *model_words(Arena *arena, const taut_result *comparison, size_t rank);

/* A split's key as its column has it. */
Figure key_words(const SplitSummary *split, double key);

/* So many times a span that is spelt as an option has it: "14 days" for 2 times "7d". */
Figure span_words(const char *span, int64_t times);

/* One text for each of a forecast's series columns, with commas between. */
const char *labels_words(Arena *arena, const Forecast *forecast, const char *const *labels);
