/* Exact order statistics in bounded memory: the cuts of a split, a target's quantile, and knots.
 * Each pass narrows the range that holds a rank, until its numbers are few enough to keep. */
#pragma once

#include "scan/executor.h"
#include "scan/select_pass.h"

/* Set the first five fields, then call selection_begin. */
typedef struct Selection {
    Executor *executor;
    View view;
    Arena *arena;
    Selected selected;
    Subset rows; /* EVERY_ROW if the keys come from row numbers */

    double total; /* the count of rows, or their weight */
    double least, greatest;
    Tally tally;
    Histogram *overview;
} Selection;

taut_status selection_begin(Selection *selection);

/* For each of `ranks`, which count from 1, the least value that at least that many rows (or that
 * much weight) do not exceed. */
taut_status selection_find(const Selection *selection, const double *ranks, size_t count,
                           double *values);

/* The same, with the number of rows whose values are less than each. */
taut_status selection_find_counted(const Selection *selection, const double *ranks, size_t count,
                                   double *values, double *rows_below);

/* The nearest values on each side: the greatest that is less than `value` (or -INFINITY), and the
 * least that is not (or INFINITY). It costs a scan only if the overview cannot tell. */
typedef struct {
    double below, from;
} Neighbours;

taut_status selection_neighbours(const Selection *selection, double value, Neighbours *neighbours);

/* Replaces each of `values` by the number of rows whose values are less. It costs a scan only if
 * the overview cannot tell. */
taut_status selection_count_below(const Selection *selection, double *values, size_t count);

/* A rank among the numbers of one probe. Once it is found, `rank` is among those of its value. */
typedef struct {
    size_t probe;
    double rank, value;
    bool found;
} Sought;

/* Finds ranks in many sets of numbers, in shared scans. The caller has made the first pass, with
 * `request`, and gives its histograms as the selection's `overview`. */
taut_status selection_narrow(Selection selection, SelectRequest request, Sought *sought,
                             size_t count, Arena *scratch);
