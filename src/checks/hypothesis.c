/* Wald's test of linear restrictions R b = c on the coefficients that users see. */
#include "checks/restrictions.h"
#include "checks/tests.h"

/* Each row of R is multiplied by a power of two that brings it near 1 in the working basis. */
typedef struct {
    const MatrixWork *work;
    const taut_model *model;
    Restrictions restrictions;
    Dd *estimates; /* in the user's units, and then 1 for the constant */
    Dd *weights;   /* of the row in hand, on the scaled coefficients */

    Sparse rows;    /* in the working basis */
    Matrix misses;  /* R b - c, as one row */
    int exponent;   /* that was taken off the last row */
    bool withdrawn; /* a coefficient that it names has no standard error */
} Hypothesis;

/* Coefficients that differ by a multiple of the dependency fit equally well, so a restriction means
 * something only if that does not change it. */
static taut_status check_estimable(const Hypothesis *hypothesis) {
    const Layout *layout = model_layout(hypothesis->model);
    const taut_coefficient *coefficients = hypothesis->model->coefficients;
    taut_error *error = hypothesis->work->error;
    double change = 0;
    double largest = 0;
    size_t culprit = 0;
    for (size_t j = 0; j < layout->count; j++) {
        double tie = layout->dependency ? layout->dependency[j].high : 0;
        double weight = hypothesis->weights[j].high;
        if (weight != 0 && tie == 0 && isnan(coefficients[j].estimate))
            return FAIL(error, TAUT_BAD_FORMULA,
                        "%s is aliased, so it has no estimate to test\nthe fit's notes say why",
                        coefficients[j].name);
        change += weight * tie;
        culprit = fabs(weight * tie) > largest ? j : culprit;
        largest = fmax(largest, fabs(weight * tie));
    }
    if (fabs(change) <= 1e-8 * largest)
        return TAUT_OK;
    return FAIL(error, TAUT_BAD_FORMULA,
                "%s cannot be estimated on its own: it is one of several columns that determine "
                "each other\nthe fit's notes name them; leave one of them out of the formula",
                coefficients[culprit].name);
}

static taut_status add_row(Hypothesis *hypothesis, size_t index) {
    const taut_model *model = hypothesis->model;
    const LinearPredictor *linear = &model->predictor.linear;
    const SparseRow *typed = &hypothesis->restrictions.rows.rows[index];
    size_t count = linear->layout.count;
    Dd *weights = memset(hypothesis->weights, 0, count * sizeof *weights);
    Dd miss = dd(0);
    double largest = 0;
    for (size_t e = 0; e < typed->count; e++) {
        size_t j = (size_t)typed->columns[e];
        miss = dd_add_product(miss, sparse_value(typed, e), hypothesis->estimates[j]);
        if (j == count)
            continue;
        weights[j] = linear_in_user_units(linear, model->design, j, sparse_value(typed, e));
        largest = fmax(largest, fabs(weights[j].high));
        hypothesis->withdrawn |= covariance_is_withdrawn(model, j);
    }
    if (!isnormal(largest) || !isfinite(miss.high))
        return FAIL(hypothesis->work->error, TAUT_BAD_FORMULA,
                    "its numbers are beyond the range of a double");
    hypothesis->exponent = ilogb(largest);
    Dd scale = dd(ldexp(1, -hypothesis->exponent));
    for (size_t j = 0; j < count; j++)
        weights[j] = dd_multiply(weights[j], scale);
    TRY(check_estimable(hypothesis));
    matrix_set(&hypothesis->misses, 0, index, dd_multiply(miss, scale));
    hypothesis->rows.rows[index] = working_row(hypothesis->work->arena, &linear->layout, weights);
    return arena_check(hypothesis->work->arena, hypothesis->work->error);
}

/* A row of R that earlier ones determine is aliased in R R'. */
static taut_status check_independent(const Hypothesis *hypothesis) {
    const MatrixWork *work = hypothesis->work;
    size_t count = hypothesis->rows.count;
    size_t columns = model_layout(hypothesis->model)->count;
    Matrix rows, products;
    TRY(matrix_new(work->arena, count, columns + 1, true, &rows, work->error));
    TRY(matrix_new(work->arena, count, count, true, &products, work->error));
    sparse_spread(hypothesis->restrictions.rows, &rows);
    rows.columns = columns; /* without the constants */
    matrix_add_cross(&products, &rows, &rows, 0);
    LeastSquares solution;
    TRY(solve_products(work, &products, count, 0x1p-90, true, &solution));
    for (size_t i = 0; i < count; i++)
        if (solution.aliased[i])
            return FAIL(work->error, TAUT_BAD_FORMULA,
                        "\"%.*s\" repeats or contradicts the restrictions before it\nleave it out",
                        TEXT_ARGS(hypothesis->restrictions.texts[i]));
    return TAUT_OK;
}

static taut_status prepare(Hypothesis *hypothesis, const char *text) {
    const MatrixWork *work = hypothesis->work;
    const taut_model *model = hypothesis->model;
    size_t columns = model_layout(model)->count;
    TRY(restrictions_parse(work->arena, model, text, &hypothesis->restrictions, work->error));
    size_t count = hypothesis->restrictions.rows.count;
    hypothesis->rows = (Sparse){NEW(work->arena, SparseRow, count), count};
    hypothesis->estimates = NEW(work->arena, Dd, columns + 1);
    hypothesis->weights = NEW(work->arena, Dd, columns);
    TRY(arena_check(work->arena, work->error));
    TRY(matrix_new(work->arena, 1, count, true, &hypothesis->misses, work->error));
    linear_to_user(&model->predictor.linear, model->design, hypothesis->estimates);
    hypothesis->estimates[columns] = dd(1);
    for (size_t i = 0; i < count; i++)
        TRY(add_row(hypothesis, i));
    return check_independent(hypothesis);
}

taut_status test_hypothesis(const MatrixWork *work, const taut_model *model, const char *text,
                            taut_test *test, const char **failure) {
    Hypothesis hypothesis = {.work = work, .model = model};
    taut_status status = prepare(&hypothesis, text);
    if (status == TAUT_BAD_FORMULA)
        error_prefix(work->error,
                     "in the hypothesis \"%.*s\": ", TEXT_ARGS(text_clip(text_of(text), 200)));
    TRY(status);
    size_t count = hypothesis.rows.count;
    *test = test_undefined(model, count);
    if (count == 1)
        test->estimate = ldexp(*hypothesis.misses.high, hypothesis.exponent) + 0.0;
    if (!model_has_covariance(model))
        return TAUT_OK;
    if (hypothesis.withdrawn) {
        *failure = wald_failure(true);
        return TAUT_OK;
    }
    Matrix covariance;
    Wald wald;
    TRY(covariance_of_rows(work, model, hypothesis.rows, &covariance));
    TRY(wald_test(work, &model->predictor.linear, &covariance, &hypothesis.misses, &wald));
    if (count == 1)
        test->std_error =
            ldexp(sqrt(*covariance.high) * sqrt(model->inference.variance), hypothesis.exponent);
    test_conclude(model, wald.statistic, test, failure);
    return TAUT_OK;
}
