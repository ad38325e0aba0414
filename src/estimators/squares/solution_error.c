/* With C the inverse and r the residuals, an error dA in the products moves the coefficients b by
 * C dA (-b, 1), and an error E in the values moves them by C E' r + C X' E (-b, 1). Errors are
 * carried to first order, taking those of different entries as independent.
 *
 * That needs, for each row j of C, the sum over k of (C[j][k] noise[k])². Entries that involve an
 * eliminated column are not at hand. But over any set of columns the sum is at most C[j][j] times
 * the largest eigenvalue of their part of N C N, with N the noise, which its trace and its
 * Frobenius norm both bound. */
#include "estimators/squares/solution_error.h"

static void add_multiple(ColumnNoise *total, ColumnNoise squared, double weight) {
    total->sums += weight * squared.sums;
    total->values += weight * squared.values;
}

static double variance_of(const Inverse *inverse, size_t column) {
    return inverse_entry(inverse, column, column).high;
}

static ColumnNoise trace_from(const Inverse *inverse, const ColumnNoise *noise,
                              size_t first_place) {
    ColumnNoise trace = {0};
    for (size_t place = first_place; place < inverse->count; place++) {
        size_t column = inverse_column(inverse, place);
        noise_add(&trace, noise[column], sqrt(variance_of(inverse, column)));
    }
    return trace;
}

static ColumnNoise among_kept(const Inverse *inverse, const ColumnNoise *noise, size_t place) {
    const double *entries = matrix_row(&inverse->kept, place).high;
    ColumnNoise row = {0};
    for (size_t k = 0; k < inverse->kept.columns; k++)
        noise_add(&row, noise[inverse_column(inverse, k)], entries[k]);
    return row;
}

typedef struct {
    const LeastSquares *solution;
    const double *scales;
    ColumnNoise residual; /* squared */
    SolutionError worst;
} Estimate;

static void judge_column(Estimate *estimate, size_t column, ColumnNoise row) {
    const LeastSquares *solution = estimate->solution;
    SolutionError *worst = &estimate->worst;
    if (solution->aliased[column])
        return;
    double variance = variance_of(&solution->inverse, column);
    double moved = sqrt(row.sums) * sqrt(estimate->residual.sums) +
                   sqrt(row.values) * sqrt(solution->residual_sum.high) +
                   sqrt(variance) * sqrt(estimate->residual.values);
    double scale = fmax(fabs(solution->coefficients[column].high), estimate->scales[column]);
    if (moved > 0)
        worst->coefficients = fmax(worst->coefficients, moved / scale);
    worst->std_errors = fmax(worst->std_errors, row.sums / variance + sqrt(row.values / variance));
}

static void judge_columns(Estimate *estimate, const ColumnNoise *noise) {
    const Inverse *inverse = &estimate->solution->inverse;
    size_t kept = inverse->kept.columns;
    ColumnNoise bound = trace_from(inverse, noise, kept);
    ColumnNoise frobenius = {0}; /* squared */
    for (size_t place = 0; place < kept; place++) {
        size_t column = inverse_column(inverse, place);
        ColumnNoise row = among_kept(inverse, noise, place);
        frobenius.sums += noise[column].sums * noise[column].sums * row.sums;
        frobenius.values += noise[column].values * noise[column].values * row.values;
        add_multiple(&row, bound, variance_of(inverse, column));
        judge_column(estimate, column, row);
    }
    bound.sums += sqrt(frobenius.sums);
    bound.values += sqrt(frobenius.values);
    for (size_t place = kept; place < inverse->count; place++) {
        size_t column = inverse_column(inverse, place);
        ColumnNoise row = {0};
        add_multiple(&row, bound, variance_of(inverse, column));
        judge_column(estimate, column, row);
    }
}

SolutionError solution_error(const LeastSquares *solution, const ColumnNoise *noise,
                             const double *scales) {
    ColumnNoise residual = {0};
    noise_add(&residual, noise[solution->count], 1);
    for (size_t k = 0; k < solution->count; k++)
        noise_add(&residual, noise[k], solution->coefficients[k].high);
    double residuals = sqrt(residual.values / solution->residual_sum.high);
    /* Of the products' noise, into the fitted values' sum of squares */
    double amplification = trace_from(&solution->inverse, noise, 0).sums;
    Estimate estimate = {
        solution,
        scales,
        residual,
        {
            .residuals = residuals,
            .residual_sum = residual.sums / solution->residual_sum.high + 2 * residuals,
            .residual_floor = NOISE_MARGIN * (residual.values + amplification * residual.sums),
        }};
    judge_columns(&estimate, noise);
    return estimate.worst;
}
