/* Binding a formula's terms to the values, factors and blocks of a design. */
#pragma once

#include "design/design.h"

/* A design being built. Its values are kept apart until the dense ones are all known. */
typedef struct {
    Arena *arena;
    Design *design;
    taut_error *error;
    bool *dot_factors; /* for each column: "." takes it as a factor, whatever it holds */

    bool absorbing; /* the factors in hand are those after | */

    struct Part *dense, *blocks;
    size_t dense_count, dense_capacity;
    size_t block_count, block_capacity;
    size_t factor_capacity, grouping_capacity;
} Binder;

/* Binds the design's terms. */
taut_status bind_terms(Binder *binder);

taut_status bind_numbers(Binder *binder, const Variable *variable, BoundVariable *bound);

/* The terms after |, once the others are bound. */
taut_status bind_absorbed(Binder *binder, const Terms *terms);

/* Binds the spec's `by`. */
taut_status bind_categories(Binder *binder);

/* Lays out the design's values and blocks. */
taut_status bind_finish(Binder *binder, Value target);

/* A request for a column's levels, with a dictionary. */
taut_status bind_codes(Binder *binder, size_t column, size_t most_levels, size_t *request);
