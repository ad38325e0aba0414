/* Taking a layout's normal equations out of a Gram state, and solving them. */
#pragma once

#include "model/fit.h"

/* Where a column of the layout is among the sums. The target comes after the last. */
GramColumn normal_column(const Layout *layout, size_t column);

/* The sum of two columns' products, in the working basis. */
static inline Dd normal_product(const Fit *fit, size_t a, size_t b) {
    const Layout *layout = &fit->plane.layout;
    return gram_entry(fit->gram, normal_column(layout, a), normal_column(layout, b));
}

typedef struct {
    bool precise;     /* solve in double-double */
    int32_t absorbed; /* a block to eliminate first, or NO_INDEX: see solve/absorb.h */
    size_t threads;
} Method;

/* The block with the most columns, and their number; NO_INDEX if there is none. */
int32_t equations_largest_block(const Layout *layout, size_t *size);

/* Fills in `fit->squares`. */
taut_status equations_solve(Arena *arena, Fit *fit, Method method, const ColumnNoise *noise,
                            taut_error *error);
