/* Solving a fit's normal equations, and judging whether the answer can be trusted. */
#pragma once

#include "estimators/squares/least_squares.h"
#include "model/job.h"
#include "numeric/gram.h"

/* Least squares on some rows. It also finds the levels, the aliased columns and a basis in which
 * the problem is well scaled, so other methods may start from it. */
typedef struct SquaresFit {
    View view;
    Subset rows;
    const Gram *gram; /* about the layout's centres */
    int64_t row_count, df_residual;
    Dd mean;               /* of the target, scaled but not centred */
    LeastSquares solution; /* empty if the coefficients were given */
    LinearPredictor linear;
} SquaresFit;

/* Where a column of the layout is among the sums. The target comes after the last. */
GramColumn normal_column(const Layout *layout, size_t column);

/* The sum of two columns' products, in the working basis. */
static inline Dd normal_product(const SquaresFit *fit, size_t a, size_t b) {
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
    double error;          /* the worst that is expected of any figure, relative to its size */
    double residual_floor; /* a residual sum up to this is rounding: the fit is perfect */
} Verdict;

/* Centres `gram`, and fills in the fit's rows, layout and mean. */
taut_status normal_set_up(const Job *job, Arena *arena, Gram *gram, SquaresFit *fit);

/* Fills in the least-squares solution and its linear predictor. Fails if no further pass could make
 * it right. */
taut_status normal_solve(const Job *job, Arena *arena, SquaresFit *fit, Verdict *verdict);

/* Of a dense value, or of the target after them: scaled, but not centred. */
Dd normal_mean(const Gram *gram, size_t value);

/* A column's sum of squares about its mean, in the working basis. 0 if it is constant. */
Dd normal_spread(const SquaresFit *fit, size_t column);

/* The greatest size of a column's entries: scaled, but not centred. */
double normal_largest_entry(const SquaresFit *fit, size_t column);

/* 1 / (1 - R²) of a column on the others: how much they inflate its coefficient's variance. */
double normal_inflation(const SquaresFit *fit, size_t column);

/* The names of the columns whose inflation is above `least`, or NULL if there are none. */
const char *normal_name_inflated(Arena *arena, const SquaresFit *fit, double least);

/* The error for a fit whose digits cannot be had. It names the most inflated columns. */
taut_status normal_refuse(const Job *job, const SquaresFit *fit);
