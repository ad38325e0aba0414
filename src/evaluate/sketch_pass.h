/* The pass that keeps some rows for charts. It needs no fit, so it can share the scan that makes
 * one, and the rows are predicted afterwards. */
#pragma once

#include "design/linear.h"
#include "evaluate/split.h"

typedef struct {
    double rate;      /* the chance that a row is sampled */
    size_t most_rows; /* past this the sample is thinned: the rate came from an estimate */
    int feature;      /* a value whose extremes to keep beside the target's, or NO_INDEX */
    bool has_pilot;
    LinearPredictor pilot; /* if there is one, the rows farthest from it are kept too */
    /* Optional. The pass has a view for each, and keeps a row as the one that predicts it sees it.
     */
    const Fold *folds;
    size_t fold_count;
} SketchRequest;

/* A kept row is a run of doubles: these, then the design's values, its cells, any level of
 * --each, and its splines' arguments. */
enum { KEPT_RANK, KEPT_KEY, KEPT_VALUES };

static inline size_t kept_width(const Design *design) {
    return KEPT_VALUES + design->value_count + design_all_groupings(design) +
           (design->each.count > 0) + design->program.spline_count;
}

typedef struct {
    double *fields;
    size_t count;    /* of rows */
    size_t capacity; /* of fields */
} KeptRows;

/* Each has a low end and then a high end. */
enum { TARGET_ENDS = 0, FEATURE_ENDS = 2, RESIDUAL_ENDS = 4, EXTREME_ENDS = 6 };

typedef struct {
    uint64_t random;
    double skip;  /* rows until the next that is sampled */
    int halvings; /* of the sample: it keeps the ranks below 2^-halvings */
    KeptRows sample;
    KeptRows extremes[EXTREME_ENDS];
} SketchState;

/* For a pass that has been given a view for each of these folds. */
void sketch_follow_folds(Pass *pass, const Fold *folds);

extern const PassKind sketch_pass;
