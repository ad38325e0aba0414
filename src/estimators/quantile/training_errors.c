/* A quantile fit's errors on its own rows, from its objective and the sums of least squares. */
#include "estimators/quantile/quantile.h"

#include "estimators/squares/normal.h"

/* The residuals are this combination of the columns that the sums are of, the target last. */
static Dd residual_factor(const Fit *fit, size_t column) {
    const Layout *layout = &fit->linear.layout;
    if (column == layout->count)
        return dd(1);
    Dd factor = dd_negate(fit->linear.coefficients[column]);
    for (size_t v = 0; column < layout->intercept && v <= layout->dense_count; v++) {
        Dd shift = dd_sum(fit->gram->values[v].shift, -layout->centres[v]);
        if (v == layout->dense_count)
            factor = dd_add(factor, shift);
        else if (layout->dense_columns[v] != NO_INDEX)
            factor = dd_add_product(factor, dd_negate(shift),
                                    fit->linear.coefficients[layout->dense_columns[v]]);
    }
    return factor;
}

bool quantile_training_errors(const Design *design, const Fit *fit, Errors *errors) {
    const Layout *layout = &fit->linear.layout;
    if (!fit->optimum)
        return false;
    Dd first = residual_factor(fit, 0);
    Dd sum = dd(0);
    Dd squares = dd(0);
    double terms = 0;
    for (size_t j = 0, others = 0; j <= layout->count; j++) {
        GramColumn at = normal_column(layout, j);
        /* Two cells of one block share no row. */
        if (at.block < 0 || j == 0 || at.block != normal_column(layout, j - 1).block)
            others = j;
        Dd factor = j ? residual_factor(fit, j) : first;
        Dd earlier = dd(0);
        for (size_t k = 0; k < others; k++)
            earlier = dd_add_product(earlier, k ? residual_factor(fit, k) : first,
                                     gram_entry(fit->gram, at, normal_column(layout, k)));
        Dd own = dd_multiply(factor, gram_entry(fit->gram, at, at));
        squares = dd_add_product(squares, factor, dd_add_product(own, earlier, dd(2)));
        terms += own.high * factor.high;
        sum = dd_add_product(sum, factor, gram_entry(fit->gram, at, GRAM_CONSTANT));
    }
    double objective = fit->certificate.objective * design_target(design)->scale;
    *errors = (Errors){
        .rows = fit->row_count,
        .model = {.weight = gram_weight(fit->gram).high,
                  .sum = sum.high,
                  .squares = squares.high,
                  .absolute = objective - (2 * fit->loss.quantile - 1) * sum.high},
        .spread = normal_spread(fit, layout->count).high,
    };
    /* Near a perfect fit, the sum of squares is a small difference of large sums. */
    return squares.high > (fit->gram->shape->precise ? 0x1p-50 : 0x1p-12) * terms;
}
