/* A fit's predictions and errors in the units that it reports: see transform.h. Unless it undoes
 * its left side, these are what linear.h gives. */
#pragma once

#include "design/linear.h"

/* As linear_predictions. */
void reported_predictions(const LinearPredictor *linear, const Rows *rows, double *out);

/* Like residuals, the rest are multiplied by the layout's scale for the target. */

/* They are in `room`, unless the rows have them already. */
const double *reported_targets(const LinearPredictor *linear, const Rows *rows,
                               double room[BATCH_ROWS]);

/* What the fit took off the target, whose size bounds the rounding of residuals. */
static inline double reported_centre(const LinearPredictor *linear) {
    return linear->units.undone ? 0 : linear->layout.centres[linear->layout.dense_count];
}

/* The target less `level`. */
void reported_deviations(const LinearPredictor *linear, const Rows *rows, Dd level, double *out);

/* Converts what linear_residuals gave, in place. */
void residuals_to_reported(const LinearPredictor *linear, const Rows *rows, double *residuals);

/* The same, but to what smearing averages, which is not scaled: see smearing_prepare. */
void residuals_prepare(const LinearPredictor *linear, const Rows *rows, double *residuals);

/* Converts `left_out`, the residuals of fits that each lack the row itself. The smearing lacks
 * it too, but keeps the other rows' residuals as they are in the whole fit, which are `residuals`
 * and weigh `total_weight`. */
void left_out_to_reported(const LinearPredictor *linear, const Rows *rows, const double *residuals,
                          double total_weight, double *left_out);
