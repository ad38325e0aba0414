#include "design/reported.h"

#include "design/clusters.h"

void reported_predictions(const LinearPredictor *linear, const Rows *rows, double *out) {
    linear_predictions(linear, rows->design, rows, out);
    units_apply(&linear->units, rows, out);
}

/* The cells are read again, since exp(log(985)) is not 985. */
static const double *untransformed_cells(const Rows *rows) {
    const Step *steps = rows->design->program.steps;
    const Step *load = &steps[steps[design_target(rows->design)->slot].left];
    return rows->batch->columns[load->left].numbers.high;
}

const double *reported_targets(const LinearPredictor *linear, const Rows *rows,
                               double room[BATCH_ROWS]) {
    if (!linear->units.undone)
        return rows->values[rows->design->dense_count].high;
    const double *cells = untransformed_cells(rows);
    double scale = layout_target_scale(&linear->layout);
    for (size_t row = 0; scale != 1 && row < rows->count; row++)
        room[row] = cells[row] * scale;
    return scale == 1 ? cells : room;
}

void reported_deviations(const LinearPredictor *linear, const Rows *rows, Dd level, double *out) {
    if (!linear->units.undone) {
        target_deviations(rows->design, rows, level, out);
        return;
    }
    const double *targets = reported_targets(linear, rows, out);
    for (size_t row = 0; row < rows->count; row++)
        out[row] = targets[row] - level.high;
}

static void residuals_to_predictions(const LinearPredictor *linear, const Rows *rows,
                                     double *values) {
    const double *left_side = rows->values[rows->design->dense_count].high;
    double unscale = 1 / layout_target_scale(&linear->layout);
    for (size_t row = 0; row < rows->count; row++)
        values[row] = (left_side[row] - values[row]) * unscale;
}

static void predictions_to_residuals(const LinearPredictor *linear, const Rows *rows,
                                     double *values) {
    const double *cells = untransformed_cells(rows);
    double scale = layout_target_scale(&linear->layout);
    for (size_t row = 0; row < rows->count; row++)
        values[row] = (cells[row] - values[row]) * scale;
}

void residuals_to_reported(const LinearPredictor *linear, const Rows *rows, double *residuals) {
    if (!linear->units.undone)
        return;
    residuals_to_predictions(linear, rows, residuals);
    units_apply(&linear->units, rows, residuals);
    predictions_to_residuals(linear, rows, residuals);
}

void residuals_prepare(const LinearPredictor *linear, const Rows *rows, double *residuals) {
    double unscale = 1 / layout_target_scale(&linear->layout);
    for (size_t row = 0; row < rows->count; row++)
        residuals[row] *= unscale;
    smearing_prepare(linear->units.undone, residuals, rows->count);
}

void left_out_to_reported(const LinearPredictor *linear, const Rows *rows, const double *residuals,
                          double total_weight, double *left_out) {
    if (!linear->units.undone)
        return;
    double scale = layout_target_scale(&linear->layout);
    residuals_to_predictions(linear, rows, left_out);
    for (size_t row = 0; row < rows->count; row++) {
        Units units = linear->units;
        units.smearing = smearing_without(units.undone, units.smearing, residuals[row] / scale,
                                          row_fitted_weight(rows, row) / total_weight);
        units_apply(&units, &(Rows){.count = 1}, &left_out[row]);
    }
    predictions_to_residuals(linear, rows, left_out);
}
