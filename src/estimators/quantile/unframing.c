/* From a frame's coordinates back to the columns of its layout. */
#include "estimators/quantile/framing.h"

#include "kernels/kernels.h"

taut_status frame_to_linear(const Job *job, const Frame *frame, const Dd *coefficients,
                            LinearPredictor *plane) {
    size_t count = frame->base.layout.count;
    Dd *sums = NEW_COPY(job->scratch, Dd, frame->base.coefficients, count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t k = 0; k < frame->shape.dimension; k++) {
        /* A low word below the solver's accuracy would spoil an intercept of exactly 0. */
        Dd value = coefficients[k];
        value.low = fabs(value.low) > 0x1p-90 * fabs(value.high) ? value.low : 0;
        const Dd *stand_in = frame_stand_in(frame, k);
        if (!stand_in)
            sums[frame->columns[k]] = dd_add(sums[frame->columns[k]], value);
        for (size_t j = 0; stand_in && j < count; j++)
            sums[j] = dd_add_product(sums[j], stand_in[j], value);
    }
    *plane = (LinearPredictor){
        .layout = frame->base.layout, .coefficients = sums, .precise = frame->precise};
    return TAUT_OK;
}

/* A matrix with a row for each coordinate becomes one with a row for each column of the layout. */
static taut_status rows_to_layout(const Frame *frame, const Matrix *in_frame, Matrix *rows,
                                  Arena *arena, taut_error *error) {
    size_t count = frame->base.layout.count;
    TRY(matrix_new(arena, count, in_frame->columns, frame->stand_in_count > 0, rows, error));
    for (size_t k = 0; k < in_frame->rows; k++) {
        const Dd *stand_in = frame_stand_in(frame, k);
        for (size_t j = 0; j < (stand_in ? count : 1); j++) {
            Summand part = {numbers_of(matrix_row(in_frame, k)), 0, stand_in ? stand_in[j] : dd(1)};
            kernels()->algebra->combine(&part, 1, in_frame->columns,
                                        matrix_row(rows, stand_in ? j : frame->columns[k]));
        }
    }
    return TAUT_OK;
}

static Dd factored_variance(NumbersOut left, NumbersOut right, size_t length) {
    return dd_multiply(dd(2), numbers_dot(numbers_of(left), numbers_of(right), length));
}

/* Makes the intercept's row that of the plane's height at the origin, which is what users see. */
static void uncentre(const Layout *layout, const Matrix *rows, const Matrix *intercept) {
    for (size_t k = 0; k < rows->columns; k++) {
        Dd sum = matrix_get(rows, 0, k);
        for (size_t v = 0; v < layout->dense_count; v++)
            sum = dd_add_product(sum, dd(-layout->centres[v]),
                                 matrix_get(rows, (size_t)layout->dense_columns[v], k));
        matrix_set(intercept, 0, k, sum);
    }
}

static taut_status find_variances(const Job *job, const Frame *frame, const Factored *covariance,
                                  double *variances, Arena *scratch) {
    const Layout *layout = &frame->base.layout;
    size_t length = covariance->left.columns;
    for (size_t j = 0; j < layout->count; j++)
        variances[j] += factored_variance(matrix_row(&covariance->left, j),
                                          matrix_row(&covariance->right, j), length)
                            .high;
    if (!layout->intercept)
        return TAUT_OK;
    Matrix left;
    Matrix right;
    TRY(matrix_new(scratch, 1, length, true, &left, job->error));
    TRY(matrix_new(scratch, 1, length, true, &right, job->error));
    uncentre(layout, &covariance->left, &left);
    uncentre(layout, &covariance->right, &right);
    variances[0] = factored_variance(matrix_row(&left, 0), matrix_row(&right, 0), length).high;
    return TAUT_OK;
}

taut_status frame_to_variances(const Job *job, const Frame *frame, const Factored *in_frame,
                               Inference *inference, Arena *scratch) {
    size_t count = frame->base.layout.count;
    Factored covariance;
    inference->variances = NEW(job->scratch, double, count);
    TRY(arena_check(job->scratch, job->error));
    TRY(rows_to_layout(frame, &in_frame->left, &covariance.left, scratch, job->error));
    TRY(rows_to_layout(frame, &in_frame->right, &covariance.right, scratch, job->error));
    for (size_t j = 0; in_frame->diagonal && j < frame->shape.dimension; j++)
        inference->variances[frame->columns[j]] = in_frame->diagonal[j];
    TRY(find_variances(job, frame, &covariance, inference->variances, scratch));
    if (frame->base.layout.block_count > 0)
        return TAUT_OK;
    bool precise = covariance.left.low != NULL;
    TRY(matrix_new(job->scratch, count, count, precise, &inference->covariance, job->error));
    matrix_add_cross(&inference->covariance, &covariance.left, &covariance.right, 0);
    matrix_add_cross(&inference->covariance, &covariance.right, &covariance.left, 0);
    return TAUT_OK;
}
