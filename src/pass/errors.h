/* The pass that measures how far planes are from the rows. */
#pragma once

#include "design/plane.h"
#include "kernels/algebra.h"
#include "pass/executor.h"

typedef enum { ROLE_TRAIN, ROLE_TEST, ROLE_COUNT } Role;

#define NO_ROWS ((Subset){0, 0, false})

/* A plane, and the rows to measure it on. */
typedef struct {
    Plane plane;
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
    UnseenCell unseen; /* in the first unscored row */
    ErrorSums model;
    ErrorSums baseline;
    double mean, spread; /* of the target less the baseline: its mean, and squares about that */
    double first_key, last_key;
} Errors;

typedef struct {
    Errors (*trials)[ROLE_COUNT];
} ErrorsState;

extern const PassKind errors_pass;

/* Both must have the same baseline. */
void errors_merge(Errors *total, const Errors *part);

/* Whether a scan for these trials needs low words. */
bool errors_need_precision(const ErrorsRequest *request);

/* A scan for one trial. `tally` may be NULL. */
taut_status errors_measure(Executor *executor, const Design *design, Trial *trial,
                           Errors errors[ROLE_COUNT], Tally *tally);
