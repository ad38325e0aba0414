/* Solving a fit's normal equations, and judging whether the answer can be trusted. */
#pragma once

#include "model/fit.h"

/* Where a column of the layout is among the sums. The target comes after the last. */
GramColumn normal_column(const Layout *layout, size_t column);

/* The sum of two columns' products, in the working basis. */
static inline Dd normal_product(const Fit *fit, size_t a, size_t b) {
    const Layout *layout = &fit->linear.layout;
    return gram_entry(fit->gram, normal_column(layout, a), normal_column(layout, b));
}

typedef struct {
    enum {
        NEEDS_NOTHING,
        NEEDS_RESIDUALS, /* only the residual sum is in doubt: add it up row by row */
        NEEDS_PRECISION, /* gather the sums again, by the precise pass */
        NEEDS_WHITENING, /* even precise sums fell short: see estimators/squares/whitened.h */
    } need;
    double residual_floor; /* a residual sum up to this is rounding: the fit is perfect */
} Verdict;

/* Centres `gram`, and fills in the fit's rows, layout and mean. */
taut_status normal_set_up(const Job *job, Arena *arena, Gram *gram, Fit *fit);

/* Fills in the least-squares solution and plane. Fails if no further pass could make it right. */
taut_status normal_solve(const Job *job, Arena *arena, Fit *fit, Verdict *verdict);

/* Solves again in double-double, absorbing nothing. */
taut_status normal_solve_whole(const Job *job, const Fit *fit, LeastSquares *whole);

/* The solution's whitener, or else that of the whole. */
taut_status normal_whitener(const Job *job, const Fit *fit, Matrix *whitener);

/* A column's sum of squares about its mean, in the working basis. 0 if it is constant. */
Dd normal_spread(const Fit *fit, size_t column);

/* 1 / (1 - R²) of a column on the others: how much they inflate its coefficient's variance. */
double normal_inflation(const Fit *fit, size_t column);

/* The names of the columns whose inflation is above `least`, or NULL if there are none. */
const char *normal_name_inflated(Arena *arena, const Fit *fit, double least);
