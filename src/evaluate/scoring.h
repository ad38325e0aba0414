/* The pass that judges models. Each model has a fit for each fold, and each held-out row is scored
 * by the fit of its own fold, or by none unless every model can predict it. */
#pragma once

#include "evaluate/split.h"
#include "evaluate/uncertainty.h"
#include "numeric/inverse.h"
#include "scan/errors.h"

/* What the pass needs of a fit. */
typedef struct {
    LinearPredictor linear;
    Dd baseline;
    /* A row is inside its prediction interval if weight * residual² is at most this times
     * 1 + weight * leverage. NaN if the fit has no intervals. */
    double squared_reach;
    Inverse inverse; /* for leverages, if there are intervals or rows are left out one by one */
} Predictor;

/* The losses that are summed for each model, so that their means can be given intervals. */
typedef enum {
    SERIES_SQUARED,
    SERIES_OWN,
    SERIES_BASELINE,
    SERIES_RANKED,
    SERIES_PER_MODEL
} Series;

static inline size_t series_of(size_t model, Series series) {
    return FIRST_SERIES + model * SERIES_PER_MODEL + series;
}

typedef struct {
    size_t model_count, fold_count;
    Fold *folds;
    Loss *losses;          /* for each model */
    Predictor *predictors; /* for each model, for each fold */
    Loss ranking;

    /* There is one fold, fitted on all rows, and each row's error is worked out as if the fit had
     * not seen it. */
    bool leave_one_out;
    double total_weight;

    KeyRange sliced; /* held-out keys, if rows with near keys may be alike; otherwise NaN */
} ScoringRequest;

/* Training errors lack the baseline and the spread. */
typedef struct {
    Errors (*errors)[ROLE_COUNT]; /* for each predictor */
    Errors *levels; /* the first model's, for each category's code plus 1; without key ranges */
    size_t level_count;
    Matrix row_products; /* see uncertainty.h */
    Matrix slices;
    struct HeldOut *held_out; /* scratch */
} ScoringState;

extern const PassKind scoring_pass;

size_t scoring_state_bytes(const ScoringRequest *request);

/* Whether the scan needs low words. */
bool scoring_needs_precision(const ScoringRequest *request);

/* A row's error when the fit leaves it out, given its error when the fit includes it. NaN if the
 * row alone determines some coefficient. */
double residual_left_out(double residual, double hat);

/* The loss of one row. */
static inline double loss_of(Loss loss, double residual) {
    if (loss.kind == LOSS_SQUARED)
        return residual * residual;
    return (fabs(residual) + (2 * loss.quantile - 1) * residual) / 2;
}
