#include "estimators/squares/variances.h"

/* The row of X whose values are all 0, by place. It has no entry in an eliminated column. */
static taut_status find_origin(const Job *job, const Layout *layout, const Inverse *inverse,
                               SparseRow *origin) {
    *origin = sparse_row_new(job->scratch, inverse->kept.columns);
    TRY(arena_check(job->scratch, job->error));
    sparse_row_append(origin, 0, dd(1));
    for (size_t place = 1; place < inverse->kept.columns; place++) {
        double centre = layout_centre(layout, inverse_column(inverse, place));
        if (centre != 0)
            sparse_row_append(origin, place, dd(-centre));
    }
    return TAUT_OK;
}

static taut_status times_origin(const Job *job, SparseRow *origin, const Matrix *matrix,
                                CrossFlags flags, Numbers *product) {
    Matrix row;
    TRY(matrix_new(job->scratch, 1, matrix->columns, true, &row, job->error));
    TRY(sparse_add_product(&row, (Sparse){origin, 1}, matrix, (CrossPlan){.flags = flags},
                           job->error));
    *product = numbers_of(matrix_row(&row, 0));
    return TAUT_OK;
}

taut_status variance_of_intercept(const Job *job, const Layout *layout, const Inverse *inverse,
                                  const Matrix factors[2], double *variance) {
    SparseRow origin;
    Numbers lines[2];
    TRY(find_origin(job, layout, inverse, &origin));
    for (size_t i = 0; i < 2; i++)
        TRY(times_origin(job, &origin, &factors[i], 0, &lines[i]));
    *variance = numbers_dot(lines[0], lines[1], factors->columns).high;
    return TAUT_OK;
}

taut_status variance_of_intercept_around(const Job *job, const Layout *layout,
                                         const Inverse *inverse, const Matrix *middle,
                                         double *variance) {
    SparseRow origin;
    Numbers line;
    TRY(find_origin(job, layout, inverse, &origin));
    TRY(times_origin(job, &origin, &inverse->kept, 0, &line));
    Dd total = dd(0);
    for (size_t i = 0; i < middle->rows; i++)
        total =
            dd_add_product(total, numbers_at(line, i),
                           numbers_dot(numbers_of(matrix_row(middle, i)), line, middle->columns));
    *variance = total.high;
    return TAUT_OK;
}

/* With a whitener the intercept's is a sum of squares, in which nothing cancels. */
taut_status variances_classical(const Job *job, const SquaresFit *fit, double **variances) {
    const Layout *layout = &fit->linear.layout;
    const Inverse *inverse = &fit->solution.inverse;
    const Matrix whitener = fit->solution.whitener;
    *variances = NEW(job->scratch, double, inverse->count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t j = 0; j < inverse->count; j++)
        (*variances)[j] = inverse_entry(inverse, j, j).high;
    if (!layout->intercept)
        return TAUT_OK;
    SparseRow origin;
    Numbers line;
    TRY(find_origin(job, layout, inverse, &origin));
    if (whitener.high) {
        TRY(times_origin(job, &origin, &whitener, CROSS_UPPER, &line));
        **variances = numbers_dot(line, line, whitener.columns).high;
    } else {
        TRY(times_origin(job, &origin, &inverse->kept, 0, &line));
        **variances = sparse_row_dot(&origin, line).high;
    }
    return TAUT_OK;
}
