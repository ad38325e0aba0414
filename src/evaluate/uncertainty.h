/* Standard errors of mean losses on held-out rows.
 *
 * A series is a number for each row: 1, the row's weight, or its weight times some loss. A mean
 * loss is then a ratio of two totals, and its variance follows from the series' sums of products
 * over independent draws (the linearised ratio estimator: Cochran, Sampling Techniques, chapter 6).
 * A draw is a row or, where rows are alike, a group or a block of time. */
#pragma once

#include "evaluate/result.h"

enum { SERIES_ONES, SERIES_WEIGHT, FIRST_SERIES };

/* Groups and blocks are not known until the rows are counted, so rows are first summed in slices of
 * their keys' range: a matrix with a row for each slice and a column for each series. */
enum { SLICE_COUNT = 512 };

/* `series` has a row for each series, and a column for each of `keys`. */
void slices_add(const Matrix *slices, KeyRange range, const double *keys, const Matrix *series);

typedef struct {
    Matrix products; /* lower triangle; SERIES_ONES is 1 for each draw */
    double count;
    double degrees; /* of freedom of a variance; 0 if there is none */
} Draws;

Draws draws_of_rows(Matrix row_products);

/* A draw is a run of neighbouring slices if `ordered`, and otherwise a single slice. */
taut_status draws_of_slices(Arena *arena, const Matrix *slices, bool ordered, Draws *draws,
                            taut_error *error);

typedef struct {
    double value, std_error, degrees;
} Estimate;

double draws_total(const Draws *draws, size_t series);
double draws_mean(const Draws *draws, size_t series);

/* A multiple of one series' mean. */
typedef struct {
    size_t series;
    double factor;
} Share;

/* The sum of two shares. */
Estimate draws_estimate(const Draws *draws, Share first, Share second);

/* The logarithm of a series' mean, which is nearer to normal than the mean itself. */
Estimate draws_log_mean(const Draws *draws, size_t series);
Estimate draws_log_ratio(const Draws *draws, size_t over, size_t under);

/* What the standard error of a mean square is multiplied by for the upper end of its interval: from
 * 1 for errors with a bell curve's tails to 1.4 for heavier ones. `rows` are single rows. */
double draws_tail_allowance(const Draws *rows, size_t series);

/* What the truth is at least, with that probability. NaN if there are too few draws. */
double estimate_floor(Estimate estimate, double probability);
double estimate_ceiling(Estimate estimate, double probability);
