#include "estimators/squares/wald.h"

enum { MOST_SOLVED_PRECISELY = 128 };

taut_status solve_products(const MatrixWork *work, const Matrix *products, size_t count,
                           double accuracy, bool precise, LeastSquares *solution) {
    ColumnNoise *noise = NEW(work->arena, ColumnNoise, count + 1);
    NormalEquations equations = {.noise = noise, .team = work->team};
    TRY(arena_check(work->arena, work->error));
    TRY(matrix_new(work->arena, count + 1, count + 1, precise, &equations.products, work->error));
    matrix_copy(&equations.products, products);
    for (size_t i = 0; i < count; i++)
        noise[i].sums = sqrt(accuracy * fabs(matrix_get(products, i, i).high));
    return least_squares_solve(work->arena, &equations, solution, work->error);
}

/* Once the vectors are whitened, the statistic is what is left of b by regression on the others. */
taut_status wald_test(const MatrixWork *work, const LinearPredictor *linear,
                      const Matrix *covariance, const Matrix *vectors, Wald *wald) {
    const double in_doubles = 0x1p-42;
    size_t count = covariance->rows;
    bool precise = count <= MOST_SOLVED_PRECISELY || linear->precise;
    LeastSquares factored, regression;
    TRY(solve_products(work, covariance, count, precise && covariance->low ? 0x1p-84 : in_doubles,
                       precise, &factored));
    *wald = (Wald){dd(NAN), count};
    if (factored.rank < count)
        return TAUT_OK;
    Matrix whitener, whitened, products;
    TRY(matrix_transpose(work->arena, &factored.whitener, &whitener, work->error));
    TRY(matrix_new(work->arena, vectors->rows, count, precise, &whitened, work->error));
    TRY(matrix_new(work->arena, vectors->rows, vectors->rows, precise, &products, work->error));
    Matrix rows = *vectors;
    rows.low = precise ? rows.low : NULL;
    matrix_add_cross_as(&whitened, &rows, &whitener, (CrossPlan){.team = work->team});
    matrix_add_cross_as(&products, &whitened, &whitened, (CrossPlan){.team = work->team});
    TRY(solve_products(work, &products, vectors->rows - 1, in_doubles, precise, &regression));
    *wald = (Wald){regression.residual_sum, count - regression.rank};
    return TAUT_OK;
}

const char *wald_failure(bool withdrawn) {
    return withdrawn ? "some of its coefficients have no standard error"
                     : "the covariance of its coefficients is not positive definite, as happens "
                       "with too few clusters or times for so many, or with two-way clusters";
}

void vet_f_test(const Job *job, const Layout *layout, const Inference *inference, double slopes,
                double *f) {
    bool withdrawn = false;
    for (size_t j = 0; j < layout->count; j++)
        withdrawn |= isnan(inference->variances[j]);
    *f = withdrawn || slopes == 0 ? NAN : *f;
    if (!isnan(*f) || slopes == 0 || inference->variance == 0)
        return;
    if (!withdrawn && layout->count > MOST_TESTED_COLUMNS)
        notes_add(job->notes, NOTE_NO_TEST,
                  "There is no F test of all the slopes: under these standard errors it cannot be "
                  "trusted with over %s. --anova tests each term.",
                  grouped(MOST_TESTED_COLUMNS).text);
    else
        notes_add(job->notes, NOTE_NO_TEST,
                  "There is no F test of all the slopes: %s. --anova tests each term.",
                  wald_failure(withdrawn));
}

static taut_status test_slopes(const MatrixWork *work, const Fit *fit, const Inference *inference,
                               Wald *wald) {
    const LinearPredictor *linear = &fit->predictor.linear;
    const Matrix *whole = &inference->covariance;
    size_t *columns = NEW_RAW(work->arena, size_t, whole->rows);
    TRY(arena_check(work->arena, work->error));
    size_t count = 0;
    for (size_t j = linear->layout.intercept; j < whole->rows; j++)
        if (!fit->aliased[j])
            columns[count++] = j;
    Matrix covariance, estimates;
    TRY(matrix_new(work->arena, count, count, whole->low != NULL, &covariance, work->error));
    TRY(matrix_new(work->arena, 1, count, true, &estimates, work->error));
    for (size_t i = 0; i < count; i++) {
        matrix_set(&estimates, 0, i, linear->coefficients[columns[i]]);
        for (size_t k = 0; k <= i; k++)
            matrix_set(&covariance, i, k, matrix_get(whole, columns[i], columns[k]));
    }
    return wald_test(work, linear, &covariance, &estimates, wald);
}

taut_status wald_of_slopes(const Job *job, const Fit *fit, const Inference *inference, double *f) {
    *f = NAN;
    if (!inference->variances || !(inference->variance > 0))
        return TAUT_OK;
    Team team = job_team(job);
    Wald wald;
    TRY(test_slopes(&(MatrixWork){job->scratch, &team, job->error}, fit, inference, &wald));
    *f = wald.statistic.high / inference->variance / (double)wald.degrees;
    vet_f_test(job, &fit->predictor.linear.layout, inference, (double)wald.degrees, f);
    return TAUT_OK;
}

/* ---- From the meat -------------------------------------------------------------------------- */

typedef struct {
    size_t column;
    Dd mean; /* 0 without an intercept */
} Slope;

static Dd centred_meat(const Matrix *meat, Slope later, Slope earlier) {
    Dd with_earlier = dd_add_product(matrix_get(meat, later.column, earlier.column),
                                     dd_negate(later.mean), matrix_get(meat, earlier.column, 0));
    Dd with_constant = dd_add_product(matrix_get(meat, later.column, 0), dd_negate(later.mean),
                                      matrix_get(meat, 0, 0));
    return dd_add_product(with_earlier, dd_negate(earlier.mean), with_constant);
}

static size_t list_slopes(const SquaresFit *fit, Slope *slopes) {
    const Layout *layout = &fit->linear.layout;
    size_t count = 0;
    for (size_t j = layout->intercept; j < layout->count; j++)
        if (!fit->solution.aliased[j])
            slopes[count++] = (Slope){j, layout->intercept ? dd_divide(normal_product(fit, j, 0),
                                                                       normal_product(fit, 0, 0))
                                                           : dd(0)};
    return count;
}

taut_status wald_of_meat(const Job *job, const SquaresFit *fit, const Matrix *meat, Arena *scratch,
                         double *statistic) {
    size_t target = fit->linear.layout.count;
    Slope *slopes = NEW_RAW(scratch, Slope, target);
    ColumnNoise *noise = NEW(scratch, ColumnNoise, target + 1);
    Dd *pulls = NEW_RAW(scratch, Dd, target);
    TRY(arena_check(scratch, job->error));
    size_t count = list_slopes(fit, slopes);
    bool precise = meat->low && count <= MOST_SOLVED_PRECISELY;
    Team team = job_team(job);
    NormalEquations equations = {.noise = noise, .team = &team};
    TRY(matrix_new(scratch, count + 1, count + 1, precise, &equations.products, job->error));
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k <= i; k++)
            matrix_set(&equations.products, i, k, centred_meat(meat, slopes[i], slopes[k]));
        size_t column = slopes[i].column;
        pulls[i] = dd_add_product(normal_product(fit, column, target), dd_negate(slopes[i].mean),
                                  normal_product(fit, 0, target));
        matrix_set(&equations.products, count, i, pulls[i]);
        /* Scores are products of doubles, and a sum of them that should cancel leaves their
         * rounding. */
        double usual = normal_product(fit, column, column).high / (double)fit->row_count;
        noise[i].sums = sqrt((precise ? 0x1p-84 : 0x1p-46) *
                             fmax(usual, matrix_get(meat, column, column).high));
    }
    LeastSquares solution;
    TRY(least_squares_solve(scratch, &equations, &solution, job->error));
    Dd sum = dd(0);
    for (size_t i = 0; i < count; i++)
        sum = dd_add_product(sum, pulls[i], solution.coefficients[i]);
    *statistic = solution.rank == count && !solution.failed ? sum.high : NAN;
    return TAUT_OK;
}
