#include "design/transform.h"

static const Expression *without_identities(const Expression *expression) {
    while (expression->operation == OP_IDENTITY)
        expression = expression->left;
    return expression;
}

static bool is_number_column(const Schema *schema, const Expression *expression) {
    size_t column = 0;
    taut_error absent;
    return expression->operation == OP_COLUMN &&
           schema_find(schema, expression->text, &column, &absent) == TAUT_OK &&
           schema->columns[column].type != COLUMN_DATE;
}

LeftSide design_left_side(const Design *design) {
    const Expression *whole = without_identities(design->terms.target);
    if (whole->operation == OP_COLUMN)
        return (LeftSide){TRANSFORM_NONE, whole->text};
    Transform transform = whole->operation == OP_LOG     ? TRANSFORM_LOG
                          : whole->operation == OP_LOG1P ? TRANSFORM_LOG1P
                          : whole->operation == OP_SQRT  ? TRANSFORM_SQRT
                                                         : TRANSFORM_OTHER;
    if (transform == TRANSFORM_OTHER ||
        !is_number_column(&design->spec.schema, without_identities(whole->left)))
        return (LeftSide){TRANSFORM_OTHER, NULL};
    return (LeftSide){transform, without_identities(whole->left)->text};
}

void transform_undo(Transform transform, double *values, size_t count) {
    for (size_t i = 0; transform == TRANSFORM_LOG && i < count; i++)
        values[i] = exp(values[i]);
    for (size_t i = 0; transform == TRANSFORM_LOG1P && i < count; i++)
        values[i] = expm1(values[i]);
    for (size_t i = 0; transform == TRANSFORM_SQRT && i < count; i++)
        values[i] = values[i] < 0 ? 0 : values[i] * values[i];
}

void smearing_prepare(Transform transform, double *residuals, size_t count) {
    if (transform != TRANSFORM_SQRT)
        transform_undo(transform, residuals, count);
}

Smearing smearing_of(Transform transform, double mean, double variance) {
    if (transform == TRANSFORM_SQRT)
        return (Smearing){mean, fmax(variance, 0)};
    return (Smearing){transform == TRANSFORM_LOG ? log(mean) : log1p(mean), 0};
}

Smearing smearing_without(Transform transform, Smearing whole, double residual, double share) {
    double mean = whole.shift;
    smearing_prepare(transform, &mean, 1);
    smearing_prepare(transform, &residual, 1);
    double new_mean = (mean - share * residual) / (1 - share);
    double variance = whole.lift - share * (residual - mean) * (residual - new_mean);
    return smearing_of(transform, new_mean, variance / (1 - share));
}

static Smearing smearing_for(const Units *units, const Rows *rows, size_t row) {
    bool own = rows->each && (size_t)rows->each[row] < units->level_count;
    return own ? units->levels[rows->each[row]].smearing : units->smearing;
}

void units_apply(const Units *units, const Rows *rows, double *predictions) {
    if (!units->undone)
        return;
    for (size_t row = 0; row < rows->count; row++)
        predictions[row] += smearing_for(units, rows, row).shift;
    transform_undo(units->undone, predictions, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        predictions[row] =
            isinf(predictions[row]) ? NAN : predictions[row] + smearing_for(units, rows, row).lift;
}

void units_transfer(Wire *wire, Units *units) {
    WIRE(wire, units->undone);
    WIRE(wire, units->smearing);
    WIRE(wire, units->level_count);
    WIRE_ARRAY(wire, units->levels, units->level_count);
}
