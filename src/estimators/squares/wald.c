#include "estimators/squares/wald.h"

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

taut_status wald_statistic(const Job *job, const SquaresFit *fit, const Matrix *meat,
                           Arena *scratch, double *statistic) {
    enum { MOST_SOLVED_PRECISELY = 128 };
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
