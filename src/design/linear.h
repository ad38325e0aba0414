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

/* Why a usable row has no prediction, as an example for a note. */
typedef struct {
    enum {
        VALUE_TOO_LARGE,
        CELL_NOT_FITTED, /* `cell` is of `grouping` */
        DEPENDENCY_BROKEN,
        LEVELS_UNCONNECTED, /* absorbed ones */
        EACH_NOT_FITTED,    /* in these two, `cell` is the row's level of --each */
        EACH_LEAVES_OPEN,
    } reason;
    int32_t grouping, cell;
    int32_t model; /* whose design they are of, if there are several */
} Obstacle;

Obstacle linear_unseen(const LinearPredictor *linear, const Design *design, const Rows *rows,
                       size_t row);

/* Under --impute, marks the rows that get an average in place of a level's own effect or fit. */
void linear_mark_averaged(const LinearPredictor *linear, const Rows *rows,
                          bool averaged[BATCH_ROWS]);

/* The target less `level`, which is in its scaled units. */
void target_deviations(const Design *design, const Rows *rows, Dd level, double *out);

/* Between the working basis and the user's units. `coefficients` has one entry for each column. */
void linear_to_user(const LinearPredictor *linear, const Design *design, Dd *coefficients);
void linear_from_user(LinearPredictor *linear, const Design *design, const Dd *coefficients);

/* The same change of units for anything measured like a coefficient, such as its standard error. */
Dd linear_in_user_units(const LinearPredictor *linear, const Design *design, size_t column,
                        Dd value);

void linear_transfer(Wire *wire, LinearPredictor *linear);
