/* A quantile fit's errors on its own rows, from its objective and the sums of least squares. */
#include "estimators/quantile/quantile.h"

#include "estimators/quantile/search.h"
#include "estimators/squares/normal.h"
#include "model/metrics.h"

/* The residuals are this combination of the columns that the sums are of, the target last. */
static Dd residual_factor(const Fit *fit, size_t column) {
    const Layout *layout = &fit->predictor.linear.layout;
    if (column == layout->count)
        return dd(1);
    Dd factor = dd_negate(fit->predictor.linear.coefficients[column]);
    for (size_t v = 0; column < layout->intercept && v <= layout->dense_count; v++) {
        Dd shift = dd_sum(fit->squares->gram->values[v].shift, -layout->centres[v]);
        if (v == layout->dense_count)
            factor = dd_add(factor, shift);
        else
            factor = dd_add_product(factor, dd_negate(shift),
                                    fit->predictor.linear.coefficients[layout->dense_columns[v]]);
    }
    return factor;
}

bool quantile_training_errors(const Fit *fit, Loss loss, taut_metrics *metrics) {
    const Layout *layout = &fit->predictor.linear.layout;
    const QuantileOptimum *optimum = fit->work;
    if (!optimum)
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
                                     gram_entry(fit->squares->gram, at, normal_column(layout, k)));
        Dd own = dd_multiply(factor, gram_entry(fit->squares->gram, at, at));
        squares = dd_add_product(squares, factor, dd_add_product(own, earlier, dd(2)));
        terms += own.high * factor.high;
        sum = dd_add_product(sum, factor, gram_entry(fit->squares->gram, at, GRAM_CONSTANT));
    }
    double objective = optimum->certificate.objective * layout_target_scale(layout);
    Errors errors = {
        .rows = fit->row_count,
        .model = {.weight = gram_weight(fit->squares->gram).high,
                  .sum = sum.high,
                  .squares = squares.high,
                  .absolute = objective - (2 * loss.quantile - 1) * sum.high},
        .target.squares = fit->spreads[layout->count],
    };
    *metrics = metrics_of(&errors, errors.model, loss.quantile, layout_target_scale(layout));
    /* Near a perfect fit, the sum of squares is a small difference of large sums. */
    return squares.high > (fit->squares->gram->shape->precise ? 0x1p-50 : 0x1p-12) * terms;
}
