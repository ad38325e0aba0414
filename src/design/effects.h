/* Absorbed effects, as a predictor holds them. */
#pragma once

#include "design/rows.h"

/* A number for each level of an absorbed factor, by its code. Later codes are unseen. */
typedef struct {
    double *values;
    size_t count;
} LevelValues;

/* A zeroed one is that of a model without any. The arrays have an entry for each factor. */
typedef struct {
    size_t factor_count;
    const LevelValues *values; /* in the working basis; NaN for a level that the fit never saw */
    /* A row has a prediction only if its levels' links, and the layout's dependency, add up to 0.
     * NULL if every row of known levels has one. */
    const LevelValues *links;
} Effects;

static inline double level_value(const LevelValues *table, int32_t code) {
    return (size_t)code < table->count ? table->values[code] : NAN;
}

/* How many levels of a factor the fit saw. */
size_t effects_level_count(const Effects *effects, size_t factor);

void effects_transfer(Wire *wire, Effects *effects);
