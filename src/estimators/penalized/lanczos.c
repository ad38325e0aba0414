/* Ridge regression at every penalty, from one tridiagonalisation.
 *
 * With c the columns' covariances with the target, Lanczos's process finds orthonormal rows Q, the
 * first along c, for which T = QGQ' is tridiagonal. Then b = Q'x, where (T + ridge * I) x = Qc. It
 * needs only products with G, so it suits a wide table too, and it can stop as soon as the weakest
 * penalty's equations hold: Golub and Van Loan, Matrix Computations, sections 10.1 and 11.3. */
#include "estimators/penalized/path.h"

#include "kernels/kernels.h"

typedef struct {
    Matrix basis; /* Q, with room for one more row */
    size_t count;
    double *diagonal;
    double *lengths; /* of each row before it was normalised: |c|, then T's off-diagonal */
    double *pivots, *solution;
    Summand *summands;
} Lanczos;

/* out += sign * Q' * solution */
static void add_rows(const Lanczos *lanczos, double sign, double *out) {
    for (size_t i = 0; i < lanczos->count; i++)
        lanczos->summands[i] = (Summand){numbers_of(matrix_row(&lanczos->basis, i)), 0,
                                         dd(sign * lanczos->solution[i])};
    kernels()->algebra->combine(lanczos->summands, lanczos->count, lanczos->basis.columns,
                                (NumbersOut){out, NULL});
}

/* Takes the basis out of the row that follows it. Rounding makes a second time necessary. */
static void orthogonalise(const Lanczos *lanczos) {
    size_t count = lanczos->count;
    Matrix next = matrix_part(&lanczos->basis, count, 0, 1, lanczos->basis.columns);
    Matrix basis = matrix_part(&lanczos->basis, 0, 0, count, next.columns);
    Matrix shares = {1, count, count, lanczos->solution, NULL};
    for (int time = 0; time < 2; time++) {
        matrix_clear(&shares);
        matrix_add_cross(&shares, &next, &basis, 0);
        lanczos->diagonal[count - 1] += lanczos->solution[count - 1];
        add_rows(lanczos, -1, next.high);
    }
}

/* Finds x, and returns the length of the residual that it leaves in the whole equations. */
static double solve_tridiagonal(const Lanczos *lanczos, double ridge) {
    const double *lengths = lanczos->lengths;
    double *x = lanczos->solution;
    for (size_t i = 0; i < lanczos->count; i++) {
        double ratio = i > 0 ? lengths[i] / lanczos->pivots[i - 1] : 0;
        lanczos->pivots[i] = lanczos->diagonal[i] + ridge - ratio * lengths[i];
        x[i] = i > 0 ? -ratio * x[i - 1] : lengths[0];
    }
    for (size_t i = lanczos->count; i-- > 0;)
        x[i] =
            (x[i] - (i + 1 < lanczos->count ? lengths[i + 1] * x[i + 1] : 0)) / lanczos->pivots[i];
    return lengths[lanczos->count] * (lanczos->count ? fabs(x[lanczos->count - 1]) : 1);
}

static taut_status tridiagonalise(const Path *path, Lanczos *lanczos, Workspace *space) {
    const double rounding = 1e-15;
    const TrainingSet *training = path->training;
    size_t width = lanczos->basis.columns;
    double weakest = path->strengths[path->coefficients.rows - 1].ridge;
    double *row = memcpy(lanczos->basis.high, training->covariances, width * sizeof *row);
    for (;;) {
        double length = lanczos->lengths[lanczos->count] = sqrt(vector_dot(row, row, width));
        if (lanczos->count + 1 == lanczos->basis.rows ||
            !(solve_tridiagonal(lanczos, weakest) > rounding * lanczos->lengths[0]))
            return TAUT_OK;
        TRY(workspace_check(space));
        for (size_t j = 0; j < width; j++)
            row[j] /= length;
        double *next = matrix_row(&lanczos->basis, ++lanczos->count).high;
        memset(next, 0, width * sizeof *next);
        training_multiply(training, row, training_usable(training), next);
        orthogonalise(lanczos);
        row = next;
    }
}

taut_status path_by_lanczos(const Path *path, Workspace *space) {
    Arena *arena = &space->arena;
    size_t width = path->coefficients.columns;
    size_t room = path->training->usable_count + 1;
    Lanczos lanczos = {
        .diagonal = NEW(arena, double, room),
        .lengths = NEW_RAW(arena, double, room),
        .pivots = NEW_RAW(arena, double, room),
        .solution = NEW_RAW(arena, double, room),
        .summands = NEW_RAW(arena, Summand, room),
    };
    TRY(arena_check(arena, &space->error));
    TRY(matrix_new_raw(arena, room, width, false, &lanczos.basis, &space->error));
    TRY(tridiagonalise(path, &lanczos, space));
    matrix_clear(&path->coefficients);
    for (size_t step = 0; step < path->coefficients.rows; step++) {
        double *coefficients = matrix_row(&path->coefficients, step).high;
        solve_tridiagonal(&lanczos, path->strengths[step].ridge);
        add_rows(&lanczos, 1, coefficients);
        coefficients[width - 1] = -1;
    }
    return TAUT_OK;
}
