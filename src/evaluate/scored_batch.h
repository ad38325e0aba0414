/* The first half of scoring: applying each fit to a batch, and gathering the held-out rows. */
#pragma once

#include "evaluate/scoring.h"

/* A batch's held-out rows, fold by fold. Matrices have a column for each. */
typedef struct ScoredBatch {
    size_t count;
    size_t starts[MOST_FOLDS + 1];
    RowIndex rows[2 * BATCH_ROWS]; /* rows_select writes past what it selects */
    double keys[BATCH_ROWS];
    double weights[BATCH_ROWS];  /* 0 for a row that is not scored */
    Matrix residuals;            /* a row for each model; 0 where the weight is */
    bool (*outside)[BATCH_ROWS]; /* for each model: scored, and beyond its prediction interval */
    size_t unscored_count;
    Obstacle reasons[BATCH_ROWS]; /* of the rows that are not scored */

    /* Scratch */
    Matrix series;
    Entry *entries;
    double leverages[BATCH_ROWS]; /* of the batch's rows */
    const ScoredFit *leveraged;   /* whose they are, or NULL */
} ScoredBatch;

typedef struct {
    const ScoringRequest *request;
    ScoringState *state;
    const Rows *rows; /* for each fit */
    ScoredBatch *held;
} Scorer;

taut_status scored_batch_new(const PassContext *context, ScoredBatch **batch);

/* It also adds the training errors, and the counts of rows that are left out, to the state. */
void scored_batch_fill(const Scorer *scorer);

/* Copies a column's entries for the held-out rows. */
void scored_batch_pick(const Scorer *scorer, const double *column, double *out);
