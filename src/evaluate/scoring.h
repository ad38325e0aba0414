/* The pass that judges models. Each model has a fit for each fold, and each held-out row is scored
 * by the fit of its own fold, or by none unless every model can predict it. The pass has a view
 * for each fit. */
#pragma once

#include "evaluate/each_errors.h"
#include "evaluate/split.h"
#include "evaluate/uncertainty.h"
#include "evaluate/worst_rows.h"
#include "scan/errors.h"

/* What the pass needs of a fit. */
typedef struct {
    Predictor predictor;
    /* A row is inside its prediction interval if weight * residual² is at most this times
     * 1 + weight * leverage. NaN if the fit has no intervals. */
    double squared_reach;
    /* If its rows are left out one by one: their weight, and the most that the residual sum may
     * fall without one that is inside its interval */
    double total_weight, greatest_fall;
} ScoredFit;

/* What is summed for each model, so that its mean can be given an interval. */
typedef enum {
    SERIES_SQUARED,
    SERIES_OWN,
    SERIES_BASELINE,
    SERIES_RANKED,
    SERIES_ERROR,
    SERIES_MISSED, /* 1 outside the prediction interval or, without one, above the fit */
    SERIES_PER_MODEL
} Series;

static inline size_t series_of(size_t model, Series series) {
    return FIRST_SERIES + model * SERIES_PER_MODEL + series;
}

typedef struct {
    size_t model_count, fold_count;
    Fold *folds;
    RowLoss *losses; /* for each model */
    ScoredFit *fits; /* for each model, for each fold */
    RowLoss ranking;

    /* There is one fold, fitted on all rows, and each row's error is worked out as if the fit had
     * not seen it. */
    bool leave_one_out;
    bool needs_lines; /* of the worst rows; otherwise those are not true */

    Interval gap; /* the keys just before the last fold's test rows, which it does not train on */
    KeyRange sliced; /* held-out keys, if rows with near keys may be alike; otherwise NaN */
} ScoringRequest;

static inline size_t place_of_fit(const ScoringRequest *request, size_t model, size_t fold) {
    return model * request->fold_count + fold;
}

/* Errors are in each model's own scaled units, and series in the first model's. Training errors
 * lack the baseline and the target's moments. */
typedef struct {
    Errors (*errors)[ROLE_COUNT]; /* for each fit */
    Errors *levels; /* the first model's, for each category's code plus 1; without key ranges */
    size_t level_count;
    EachErrors *each; /* for each model */
    WorstRows *worst; /* for each model, by its own loss */
    int64_t gap_rows;
    int64_t unshared_rows; /* held out, but left out because some of the models lack a cell */
    Matrix row_products;   /* see uncertainty.h */
    Matrix slices;
    struct ScoredBatch *batch; /* scratch */
} ScoringState;

extern const PassKind scoring_pass;

/* Each row's error when the fit leaves it out, given its error when the fit includes it. NaN if the
 * row alone determines some coefficient. */
void residuals_left_out(const Predictor *predictor, const Rows *rows, const double *residuals,
                        double *out);
