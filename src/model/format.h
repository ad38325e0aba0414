/* What saving and loading agree on. docs/model-format.md describes the file. */
#pragma once

#include "model/model.h"

/* In format 1 the intervals have no cells, and the formula reads all dates in UTC. Format 3
 * adds how each column was written, the values' ranges and the columns' dependency. */
enum { NEWEST_MODEL_FORMAT = 3, LARGEST_MODEL_BYTES = 1 << 30 };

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

/* For each SpanUnit. */
static const char *const STEP_UNITS[] = {"numbers", "seconds", "months"};
