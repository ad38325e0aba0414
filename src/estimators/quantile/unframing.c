/* From a frame's coordinates back to the columns of its layout. */
#include "estimators/quantile/framing.h"

#include "estimators/squares/variances.h"
#include "kernels/kernels.h"
#include "model/covariance.h"

taut_status frame_to_linear(const Job *job, const Frame *frame, const Dd *coefficients,
                            LinearPredictor *plane) {
    size_t count = frame->base.layout.count;
    Dd *sums = NEW_COPY(job->scratch, Dd, frame->base.coefficients, count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t k = 0; k < frame->shape.dimension; k++) {
        /* A low word below the solver's accuracy would spoil an intercept of exactly 0. */
        Dd value = coefficients[k];
        value.low = fabs(value.low) > 0x1p-90 * fabs(value.high) ? value.low : 0;
        const Dd *stand_in = frame->stand_ins[k];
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
    TRY(matrix_new(arena, count, in_frame->columns, frame->precise, rows, error));
    for (size_t k = 0; k < in_frame->rows; k++) {
        const Dd *stand_in = frame->stand_ins[k];
        for (size_t j = 0; j < (stand_in ? count : 1); j++) {
            Summand part = {numbers_of(matrix_row(in_frame, k)), 0, stand_in ? stand_in[j] : dd(1)};
            if (part.factor.high != 0)
                kernels()->algebra->combine(&part, 1, in_frame->columns,
                                            matrix_row(rows, stand_in ? j : frame->columns[k]));
        }
    }
    return TAUT_OK;
}

static taut_status find_variances(const Job *job, const Layout *layout, const Factored *covariance,
                                  double *variances) {
    const Matrix factors[2] = {covariance->left, covariance->right};
    for (size_t j = 0; j < layout->count; j++)
        variances[j] += 2 * numbers_dot(numbers_of(matrix_row(&factors[0], j)),
                                        numbers_of(matrix_row(&factors[1], j)), factors->columns)
                                .high;
    if (!layout->intercept)
        return TAUT_OK;
    Inverse in_order = inverse_of_matrix((Matrix){.rows = layout->count, .columns = layout->count});
    TRY(variance_of_intercept(job, layout, &in_order, factors, variances));
    variances[0] *= 2;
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
    TRY(find_variances(job, &frame->base.layout, &covariance, inference->variances));
    if (frame->base.layout.block_count > 0 && !covariance_is_kept(job, count))
        return TAUT_OK;
    TRY(matrix_new(job->scratch, count, count, frame->precise, &inference->covariance, job->error));
    for (size_t j = 0; in_frame->diagonal && j < frame->shape.dimension; j++)
        matrix_set(&inference->covariance, frame->columns[j], frame->columns[j],
                   dd(in_frame->diagonal[j]));
    Team team = job_team(job);
    CrossPlan plan = {.flags = CROSS_LOWER, .team = &team};
    matrix_add_cross_as(&inference->covariance, &covariance.left, &covariance.right, plan);
    matrix_add_cross_as(&inference->covariance, &covariance.right, &covariance.left, plan);
    matrix_mirror(&inference->covariance);
    return team_check(&team, job->error);
}
