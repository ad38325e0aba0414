/* What saving and loading agree on. docs/model-format.md describes the file. */
#pragma once

#include "model/model.h"

#include <jansson.h>

enum { MODEL_FORMAT = 1 };

/* What intervals need grows with the square of the columns. The largest file is under half of what
 * may be loaded. */
enum { WIDEST_SAVED_INTERVALS = 2000, LARGEST_MODEL_BYTES = 256 << 20 };

static inline bool saves_intervals(const Fit *fit) {
    return fit_has_intervals(fit) && fit->plane.layout.count <= WIDEST_SAVED_INTERVALS;
}

/* The labels of a grouping's factors, by which the file knows it. */
json_t *grouping_factors(const Design *design, const Grouping *grouping);

/* A number in a struct, under its name in the file. NaN is saved as null. */
typedef struct {
    const char *name;
    size_t offset;
} NumberField;

static const NumberField COEFFICIENT_FIELDS[] = {
    {"estimate", offsetof(taut_coefficient, estimate)},
    {"std_error", offsetof(taut_coefficient, std_error)},
    {"statistic", offsetof(taut_coefficient, statistic)},
    {"p_value", offsetof(taut_coefficient, p_value)},
    {"low", offsetof(taut_coefficient, low)},
    {"high", offsetof(taut_coefficient, high)},
    {"standardized", offsetof(taut_coefficient, standardized)},
};

static const NumberField MODEL_FIELDS[] = {
    {"level", offsetof(taut_model, level)},
    {"quantile", offsetof(taut_model, fit.loss.quantile)},
    {"residual_sd", offsetof(taut_model, residual_sd)},
    {"adjusted_r2", offsetof(taut_model, adjusted_r2)},
    {"f_statistic", offsetof(taut_model, f_statistic)},
    {"f_p_value", offsetof(taut_model, f_p_value)},
};
