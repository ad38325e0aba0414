/* A linear function of rows: a fit's coefficients, ready to be applied to batches. */
#pragma once

#include "design/each_fits.h"
#include "design/effects.h"
#include "design/transform.h"

typedef struct {
    Layout layout;
    Dd *coefficients; /* in the working basis; 0 for an aliased column */
    /* Doubles would lose digits to cancellation: scan with low words, and sum in double-double. */
    bool precise;
    /* With --each, the coefficients above are 0, and every row takes those of its own level. */
    EachFits *each;
    Effects effects;
    Units units; /* only reported.h heeds them */
} LinearPredictor;

/* Each fills `out` for every row of the batch, with NaN where a level is unseen or the layout's
 * dependency is broken, and with anything for an unusable row. Under --impute neither gives NaN.
 * Residuals are in the target's scaled units, predictions in the user's. */
void linear_residuals(const LinearPredictor *linear, const Design *design, const Rows *rows,
                      double *out);
void linear_predictions(const LinearPredictor *linear, const Design *design, const Rows *rows,
                        double *out);

/* The same for the predictor's own height in the working basis. */
void linear_heights(const LinearPredictor *linear, const Design *design, const Rows *rows,
                    double *out);

/* A level that a fit never saw, as an example for a note. */
typedef struct {
    int32_t grouping, cell;
    int32_t model; /* whose design they are of, if there are several */
} UnseenCell;

/* With these as the cell, there is no grouping. */
enum { TOO_LARGE = -1, DEPENDENCY_BROKEN = -2, UNCONNECTED = -3 };

/* With these as the grouping, the cell is a level of --each: one without a fit, or one whose own
 * rows leave this row's prediction open. */
enum { EACH_UNFITTED = -2, EACH_UNSEEN = -3 };

/* Why a usable row has no prediction. */
UnseenCell linear_unseen(const LinearPredictor *linear, const Design *design, const Rows *rows,
                         size_t row);

/* The target less `level`, which is in its scaled units. */
void target_deviations(const Design *design, const Rows *rows, Dd level, double *out);

/* Between the working basis and the user's units. `coefficients` has one entry for each column. */
void linear_to_user(const LinearPredictor *linear, const Design *design, Dd *coefficients);
void linear_from_user(LinearPredictor *linear, const Design *design, const Dd *coefficients);

/* The same change of units for anything measured like a coefficient, such as its standard error. */
Dd linear_in_user_units(const LinearPredictor *linear, const Design *design, size_t column,
                        Dd value);

void linear_transfer(Wire *wire, LinearPredictor *linear);
