/* The pass that measures how far linear predictors are from the rows. */
#pragma once

#include "design/linear.h"
#include "kernels/algebra.h"
#include "kernels/summary.h"
#include "numeric/moments.h"
#include "scan/executor.h"

typedef enum { ROLE_TRAIN, ROLE_TEST, ROLE_COUNT } Role;

/* A linear predictor, and the rows to measure it on. */
typedef struct {
    LinearPredictor linear;
    Dd baseline;
    Subset rows[ROLE_COUNT];
} Trial;

typedef struct {
    Trial *trials;
    size_t count;
    bool view_for_each; /* otherwise the trials share one */
} ErrorsRequest;

/* In the target's scaled units. Rows that have no prediction are unscored. */
typedef struct {
    int64_t rows, unscored;
    int64_t covered;      /* rows inside their prediction intervals, where those are checked */
    int64_t above, below; /* rows on each side of their predictions, by more than rounding */
    Obstacle unseen;      /* in the first unscored row */
    ErrorSums model;
    ErrorSums baseline;
    ErrorSums baseline_of_unscored;
    double target_size;         /* the weighted sum of its absolute values */
    Moments target;             /* less some origin */
    double first_key, last_key; /* of the unscored rows too */
} Errors;

typedef struct {
    Errors (*trials)[ROLE_COUNT];
} ErrorsState;

extern const PassKind errors_pass;

/* For other passes that take an ErrorsRequest. */
void errors_request_transfer(Wire *wire, void *opaque);

/* Some rows' errors, as columns. Rows whose weight is 0 do not count, and may hold anything. */
typedef struct {
    size_t count;
    const double *weights;
    bool weighted; /* otherwise each weight is 0 or 1 */
    const double *model;
    const double *keys; /* optional */

    /* Optional, together */
    const double *baseline;
    const double *deviations; /* the target less some origin, which keeps its spread exact */
    const double *targets;
    double centre; /* of the target in the fit */
} Misses;

Errors errors_of(const Misses *misses);

/* The rows from `from` up to `to`, of misses that have a baseline. */
Misses misses_part(const Misses *all, size_t from, size_t to);

/* Of one of them, which has a baseline and a weight. It ignores the keys. */
Errors errors_of_row(const Misses *misses, size_t row);

Errors errors_of_unscored_row(Obstacle reason, double key, double weight, double baseline);

/* Whether the target lies on that side of its prediction. */
static inline bool misses_above(const Misses *misses, size_t row) {
    return misses->model[row] > prediction_rounding(misses->targets[row], misses->centre);
}

static inline bool misses_below(const Misses *misses, size_t row) {
    return -misses->model[row] > prediction_rounding(misses->targets[row], misses->centre);
}

/* The keys, if their range means anything to a reader; otherwise NULL. */
static inline const double *ordered_keys(const Design *design, const double *keys) {
    return design->spec.key.kind == KEY_TIME || design->spec.key.kind == KEY_ROW ? keys : NULL;
}

static inline bool errors_are_empty(const Errors *errors) {
    return errors->rows + errors->unscored == 0;
}

static inline ErrorSums error_sums_of_one(double weight, double error) {
    return (ErrorSums){weight, weight * error, weight * error * error, weight * fabs(error)};
}

static inline void error_sums_add(ErrorSums *total, ErrorSums part) {
    total->weight += part.weight;
    total->sum += part.sum;
    total->squares += part.squares;
    total->absolute += part.absolute;
}

/* Both must have the same origin. */
void errors_merge(Errors *total, const Errors *part);

/* A scan for these trials alone. The state is in the executor's arena. */
taut_status errors_scan(Executor *executor, View view, const ErrorsRequest *request,
                        ErrorsState *state);
