/* The pass that measures how far linear predictors are from the rows. */
#pragma once

#include "design/linear.h"
#include "kernels/algebra.h"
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
} ErrorsRequest;

/* In the target's scaled units. Rows with an unseen level are only counted. */
typedef struct {
    int64_t rows, unscored;
    int64_t covered;   /* rows inside their prediction intervals, where those are checked */
    UnseenCell unseen; /* in the first unscored row */
    ErrorSums model;
    ErrorSums baseline;
    Moments target;             /* less some origin */
    double first_key, last_key; /* of the unscored rows too */
} Errors;

typedef struct {
    Errors (*trials)[ROLE_COUNT];
} ErrorsState;

extern const PassKind errors_pass;

/* Some rows' errors, as columns. Rows whose weight is 0 do not count, and may hold anything. */
typedef struct {
    size_t count;
    const double *weights;
    bool weighted; /* otherwise each weight is 0 or 1 */
    const double *model;
    const double *baseline, *targets; /* optional, together */
    const double *keys;               /* optional */
} Misses;

Errors errors_of(const Misses *misses);

/* Of one of them, which has a baseline. It ignores the keys, and a weight of 0 means unscored. */
Errors errors_of_row(const Misses *misses, size_t row);

/* The keys, if their range means anything to a reader; otherwise NULL. */
static inline const double *ordered_keys(const Design *design, const double *keys) {
    return design->spec.key.kind == KEY_TIME || design->spec.key.kind == KEY_ROW ? keys : NULL;
}

static inline bool errors_are_empty(const Errors *errors) {
    return errors->rows + errors->unscored == 0;
}

void errors_add_unscored(Errors *total, UnseenCell reason, double key);

/* Both must have the same origin. */
void errors_merge(Errors *total, const Errors *part);

/* A scan for these trials alone. The state is in the executor's arena. */
taut_status errors_scan(Executor *executor, View view, const ErrorsRequest *request,
                        ErrorsState *state);
