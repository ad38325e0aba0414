/* Left sides that can be undone, such as log(y), and the way back to the column's own units.
 *
 * The inverse of a predicted quantile is that quantile of the column, but the inverse of a
 * predicted mean is too low. For the mean, the inverse is averaged over the training residuals:
 * Duan (1983), "Smearing estimate: a nonparametric retransformation method", JASA 78, 605-610. */
#pragma once

#include "design/rows.h"

typedef enum {
    TRANSFORM_NONE,
    TRANSFORM_LOG,
    TRANSFORM_LOG1P,
    TRANSFORM_SQRT,
    TRANSFORM_OTHER
} Transform;

typedef struct {
    Transform transform;
    const char *column; /* as the table spells it; NULL with TRANSFORM_OTHER */
} LeftSide;

LeftSide design_left_side(const Design *design);

static inline bool transform_can_be_undone(Transform transform) {
    return transform != TRANSFORM_NONE && transform != TRANSFORM_OTHER;
}

/* The plain inverse, in place. It keeps order, so a negative square root gives 0. NaN stays. */
void transform_undo(Transform transform, double *values, size_t count);

/* For these transforms, the average over residuals is inverse(prediction + shift) + lift. Both are
 * 0 for a quantile. */
typedef struct {
    double shift, lift;
} Smearing;

/* Residuals are averaged after the inverse of a logarithm, and as they are for a square root. This
 * makes them so, in place. */
void smearing_prepare(Transform transform, double *residuals, size_t count);

/* From the weighted mean and variance of prepared residuals. */
Smearing smearing_of(Transform transform, double mean, double variance);

/* Without one residual, which had that share of the weight. */
Smearing smearing_without(Transform transform, Smearing whole, double residual, double share);

/* Of one level of --each. Only the smearing is saved; the rest is of its fitted rows, scaled. */
typedef struct {
    Smearing smearing;
    ErrorSums errors;
    double spread;
} LevelUnits;

/* The units that a fit reports in. Zeroed, they are those of the left side as it is written. */
typedef struct {
    Transform undone;
    Smearing smearing;
    LevelUnits *levels; /* with --each, by code: each has a smearing of its own */
    size_t level_count;

    /* Of the fitted rows, scaled. They are not saved. */
    double spread;         /* the column's sum of squares about its mean */
    double left_side_rmse; /* before the transform is undone */
} Units;

/* Turns a batch's predictions of the left side into those that are reported. One that is beyond a
 * double's range becomes NaN. */
void units_apply(const Units *units, const Rows *rows, double *predictions);

void units_transfer(Wire *wire, Units *units);
