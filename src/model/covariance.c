#include "model/covariance.h"

#include "kernels/kernels.h"

/* Whether the covariance is the predictor's inverse. That of a loaded model, which has no
 * variances, will not do: it lacks the entries between cells. */
static bool is_inverse(const taut_model *model) {
    const Inverse *inverse = &model->predictor.inverse;
    return model->inference.kind->assumes_equal_spread && model->inference.variances &&
           inverse->count > 0;
}

bool model_has_covariance(const taut_model *model) {
    return model->inference.covariance.high || model->inference.meat.high || is_inverse(model);
}

static bool has_std_errors(const taut_model *model) {
    for (size_t j = 0; j < model_layout(model)->count; j++)
        if (!isnan(model->coefficients[j].std_error))
            return true;
    return false;
}

taut_status covariance_require(const taut_model *model, const char *purpose, taut_error *error) {
    if (model_has_covariance(model))
        return TAUT_OK;
    const struct {
        bool found;
        const char *reason, *hint;
    } faults[] = {
        {model->predictor.linear.each, "--each gives every level a fit of its own",
         "fit one level with --where, or all of them with an interaction: y ~ x * level"},
        {model->given, "the coefficients were given, not fitted", "leave out --coef"},
        {model->loss.estimator->penalty, "a penalty biases the coefficients, so they have none",
         "fit without --penalty"},
        {model->inference.kind == &NO_STD_ERRORS, "this fit has none", "fit without --se none"},
        {!has_std_errors(model), "they are all undefined", "the fit's notes say why"},
        {true, "this model does not hold their covariances",
         "fit it again with --covariance; a saved model holds those of up to 2,000 coefficients"},
    };
    size_t i = 0;
    while (!faults[i].found)
        i++;
    return FAIL(error, TAUT_BAD_MODEL, "%s needs the coefficients' standard errors, but %s\n%s",
                purpose, faults[i].reason, faults[i].hint);
}

static Matrix in_precision(Matrix matrix, bool precise) {
    matrix.low = precise ? matrix.low : NULL;
    return matrix;
}

/* out = a * b, into zeros. It is in doubles unless both have low words. */
static taut_status multiply(const MatrixWork *work, Matrix out, Matrix a, Matrix b) {
    bool precise = a.low && b.low;
    Matrix transposed;
    b = in_precision(b, precise);
    TRY(matrix_transpose(work->arena, &b, &transposed, work->error));
    a = in_precision(a, precise);
    out = in_precision(out, precise);
    matrix_add_cross_as(&out, &a, &transposed, (CrossPlan){.team = work->team});
    return team_check(work->team, work->error);
}

static void add_own_cells(const Inverse *inverse, const Matrix *absorbed, const Matrix *out) {
    for (size_t a = 0; a < out->rows; a++) {
        CellSpan cell = inverse->cells[a];
        for (size_t i = 0; i < cell.count; i++) {
            Summand row = {numbers_of(matrix_row(absorbed, cell.first + i)), 0,
                           matrix_get(&inverse->own, a, i)};
            kernels()->algebra->combine(&row, 1, out->columns, matrix_row(out, a));
        }
    }
}

/* In the notation of numeric/inverse.h, C times a kept part k above an absorbed part a is
 * x = V (k - G'a) above inverse(D) a - G x. */
static taut_status multiply_by_place(const MatrixWork *work, const Inverse *inverse,
                                     const Matrix *factor, const Matrix *out) {
    size_t kept = inverse->kept.columns;
    size_t absorbed = inverse->slopes.count;
    CrossPlan subtracting = {.flags = CROSS_SUBTRACT, .team = work->team};
    Matrix above = matrix_part(factor, 0, 0, kept, factor->columns);
    Matrix below = matrix_part(factor, kept, 0, absorbed, factor->columns);
    Matrix out_above = matrix_part(out, 0, 0, kept, out->columns);
    Matrix out_below = matrix_part(out, kept, 0, absorbed, out->columns);
    Sparse transposed;
    TRY(sparse_transpose(work->arena, inverse->slopes, kept, &transposed, work->error));
    TRY(sparse_add_product(&above, transposed, &below, subtracting, work->error));
    TRY(multiply(work, out_above, matrix_part(&inverse->kept, 0, 0, kept, kept), above));
    add_own_cells(inverse, &below, &out_below);
    return sparse_add_product(&out_below, inverse->slopes, &out_above, subtracting, work->error);
}

taut_status inverse_times_rows(const MatrixWork *work, const Inverse *inverse, Sparse rows,
                               bool precise, Matrix *product) {
    Matrix by_place;
    TRY(matrix_new(work->arena, inverse->count, rows.count, precise, product, work->error));
    TRY(matrix_new(work->arena, inverse->count, rows.count, precise, &by_place, work->error));
    for (size_t i = 0; i < rows.count; i++)
        for (size_t e = 0; e < rows.rows[i].count; e++)
            matrix_set(product, inverse_place(inverse, (size_t)rows.rows[i].columns[e]), i,
                       sparse_value(&rows.rows[i], e));
    TRY(multiply_by_place(work, inverse, product, &by_place));
    for (size_t j = 0; j < inverse->count; j++) {
        Matrix to = matrix_part(product, j, 0, 1, rows.count);
        Matrix from = matrix_part(&by_place, inverse_place(inverse, j), 0, 1, rows.count);
        matrix_copy(&to, &from);
    }
    return TAUT_OK;
}

/* V R' */
static taut_status times_rows(const MatrixWork *work, const taut_model *model, Sparse rows,
                              Matrix *product) {
    const Matrix *whole = &model->inference.covariance;
    const Inverse *inverse = &model->predictor.inverse;
    if (!whole->high)
        return inverse_times_rows(work, inverse, rows, inverse->kept.low != NULL, product);
    Matrix wide;
    TRY(matrix_new(work->arena, rows.count, whole->rows, whole->low != NULL, &wide, work->error));
    TRY(sparse_add_product(&wide, rows, whole, (CrossPlan){.team = work->team}, work->error));
    return matrix_transpose(work->arena, &wide, product, work->error);
}

/* X'M X */
static taut_status around_meat(const MatrixWork *work, Matrix meat, Matrix side, Matrix *out) {
    bool precise = meat.low && side.low;
    Matrix half, transposed;
    side = in_precision(side, precise);
    TRY(matrix_new(work->arena, side.rows, side.columns, precise, &half, work->error));
    TRY(multiply(work, half, meat, side));
    TRY(matrix_transpose(work->arena, &side, &transposed, work->error));
    TRY(matrix_new(work->arena, side.columns, side.columns, precise, out, work->error));
    return multiply(work, *out, transposed, half);
}

taut_status covariance_of_rows(const MatrixWork *work, const taut_model *model, Sparse rows,
                               Matrix *covariance) {
    Matrix side;
    TRY(times_rows(work, model, rows, &side));
    if (model->inference.meat.high) {
        TRY(around_meat(work, model->inference.meat, side, covariance));
    } else {
        TRY(matrix_new(work->arena, rows.count, rows.count, side.low != NULL, covariance,
                       work->error));
        TRY(sparse_add_product(covariance, rows, &side, (CrossPlan){.team = work->team},
                               work->error));
    }
    matrix_mirror(covariance);
    return TAUT_OK;
}

static Sparse unit_rows(Arena *arena, const size_t *columns, size_t count) {
    Sparse rows = {NEW(arena, SparseRow, count), count};
    for (size_t i = 0; i < count && !arena->failed; i++) {
        rows.rows[i] = sparse_row_new(arena, 1);
        if (!arena->failed)
            sparse_row_append(&rows.rows[i], columns ? columns[i] : i, dd(1));
    }
    return rows;
}

taut_status covariance_of_columns(const MatrixWork *work, const taut_model *model,
                                  const size_t *columns, size_t count, Matrix *covariance) {
    Sparse rows = unit_rows(work->arena, columns, count);
    TRY(arena_check(work->arena, work->error));
    return covariance_of_rows(work, model, rows, covariance);
}

SparseRow working_row(Arena *arena, const Layout *layout, const Dd *weights) {
    SparseRow row = sparse_row_new(arena, layout->count);
    for (size_t j = 0; j < layout->count && !arena->failed; j++) {
        Dd weight = layout->intercept
                        ? dd_add_product(weights[j], weights[0], dd(-layout_centre(layout, j)))
                        : weights[j];
        if (weight.high != 0)
            sparse_row_append(&row, j, weight);
    }
    return row;
}

taut_status covariance_for_users(const MatrixWork *work, const taut_model *model, double *out) {
    const LinearPredictor *linear = &model->predictor.linear;
    size_t count = linear->layout.count;
    Sparse rows = unit_rows(work->arena, NULL, count);
    Dd *first = NEW(work->arena, Dd, count + 1);
    double *units = NEW_RAW(work->arena, double, count);
    TRY(arena_check(work->arena, work->error));
    first[0] = dd(1);
    if (linear->layout.intercept)
        rows.rows[0] = working_row(work->arena, &linear->layout, first);
    TRY(arena_check(work->arena, work->error));
    Matrix covariance;
    TRY(covariance_of_rows(work, model, rows, &covariance));
    Dd spread = dd(sqrt(model->inference.variance));
    for (size_t j = 0; j < count; j++)
        units[j] = isnan(model->coefficients[j].std_error)
                       ? NAN
                       : linear_in_user_units(linear, model->design, j, spread).high;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            out[i * count + j] = out[j * count + i] =
                matrix_get(&covariance, i, j).high * units[i] * units[j];
    return TAUT_OK;
}

taut_status taut_model_covariance(const taut_model *model, double *out, taut_error *error) {
    TRY(covariance_require(model, "a covariance matrix", error));
    Arena scratch = {0};
    taut_status status = covariance_for_users(&(MatrixWork){&scratch, NULL, error}, model, out);
    arena_free(&scratch);
    return status;
}
