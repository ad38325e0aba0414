/* The solver for points in memory, against trying every vertex. */
#include "testing.h"

#include "base/hash.h"
#include "estimators/quantile/proof.h"
#include "numeric/ranking.h"

enum { WIDEST = 3 };

typedef struct {
    uint64_t seed, drawn;
} Random;

static double uniform(Random *random) {
    return hash_to_unit(hash_number(random->seed, random->drawn++));
}

static size_t below(Random *random, size_t bound) {
    return (size_t)(uniform(random) * (double)bound);
}

/* One of `values` whole numbers, or any number if that is 0. */
static double coordinate(Random *random, size_t values) {
    return values ? (double)below(random, values) : 4 * uniform(random) - 2;
}

static Points random_points(Random *random, size_t count, size_t dimension, Arena *arena) {
    taut_error error;
    Points points = {.shape = {dimension, dimension, 0, 0}};
    assert_int_equal(points_reserve(&points, count, arena, &error), TAUT_OK);
    points.count = count;
    size_t values = below(random, 3) ? 2 + below(random, 4) : 0;
    bool weighted = below(random, 3) == 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < dimension; j++)
            points.numbers[j * points.capacity + i] = j ? coordinate(random, values) : 1;
        points_edit(&points, POINT_TARGET)[i] = coordinate(random, values);
        points_edit(&points, POINT_WEIGHT)[i] = weighted ? (double)(1 + below(random, 3)) : 1;
        points_edit(&points, POINT_LEVERAGE)[i] = 1;
        points_edit(&points, POINT_JITTER)[i] = 2 * uniform(random) - 1;
        for (PointField field = POINT_PULL; field < POINT_FIELDS; field++)
            points_edit(&points, field)[i] = 0;
    }
    return points;
}

static double objective(const QuantileProblem *problem, const double *coefficients) {
    const Points *points = problem->points;
    double total = 0;
    for (size_t i = 0; i < points->count; i++) {
        double residual = points_field(points, POINT_TARGET)[i];
        for (size_t j = 0; j < points->shape.dimension; j++)
            residual -= points->columns[j][i] * coefficients[j];
        total +=
            points_field(points, POINT_WEIGHT)[i] * residual * (problem->quantile - (residual < 0));
    }
    for (size_t j = 0; problem->linear && j < points->shape.dimension; j++)
        total -= problem->linear[j] * coefficients[j];
    return total;
}

static double determinant(double m[WIDEST][WIDEST]) {
    return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
           m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
           m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
}

/* The determinant of the rows' matrix, with the targets in column `replaced` if there is one. */
static double cramer(const Points *points, const size_t *rows, size_t replaced) {
    double matrix[WIDEST][WIDEST] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (size_t k = 0; k < points->shape.dimension; k++)
        for (size_t j = 0; j < points->shape.dimension; j++)
            matrix[k][j] =
                (j == replaced ? points_field(points, POINT_TARGET) : points->columns[j])[rows[k]];
    return determinant(matrix);
}

/* Steps to the next set of rows, or returns false after the last. */
static bool next_rows(size_t *rows, size_t dimension, size_t count) {
    size_t k = dimension;
    while (k > 0 && rows[k - 1] == count - dimension + k - 1)
        k--;
    if (k == 0)
        return false;
    for (rows[k - 1]++; k < dimension; k++)
        rows[k] = rows[k - 1] + 1;
    return true;
}

typedef struct {
    double least; /* infinite if there is no vertex */
    double best[WIDEST];
    double worst[WIDEST];
    bool unique;
} Vertices;

static Vertices try_every_vertex(const QuantileProblem *problem) {
    size_t dimension = problem->points->shape.dimension;
    Vertices found = {.least = INFINITY};
    double greatest = -INFINITY;
    size_t rows[WIDEST] = {0, 1, 2};
    do {
        double scale = cramer(problem->points, rows, WIDEST);
        if (scale == 0)
            continue;
        double vertex[WIDEST] = {0};
        double apart = 0;
        for (size_t j = 0; j < dimension; j++) {
            vertex[j] = cramer(problem->points, rows, j) / scale;
            apart += fabs(vertex[j] - found.best[j]);
        }
        double loss = objective(problem, vertex);
        if (loss > greatest) {
            greatest = loss;
            memcpy(found.worst, vertex, sizeof vertex);
        }
        if (loss < found.least - 1e-10) {
            found.least = loss;
            found.unique = true;
            memcpy(found.best, vertex, sizeof vertex);
        } else if (loss < found.least + 1e-10 && apart > 1e-9) {
            found.unique = false;
        }
    } while (next_rows(rows, dimension, problem->points->count));
    return found;
}

static QuantileOutcome solve(const QuantileProblem *problem, TiltedPlane *plane, Arena *arena) {
    taut_error error;
    QuantileSolution solution;
    assert_int_equal(tilted_plane_new(arena, problem->points->shape.dimension, plane, &error), 0);
    assert_int_equal(quantile_solve(problem, plane, &solution, &error), TAUT_OK);
    return solution.outcome;
}

static Proof prove(const QuantileProblem *problem, double *coefficients, Arena *arena) {
    const Points *points = problem->points;
    taut_error error;
    double *residuals = NEW(arena, double, 2 * points->count);
    TiltedPlane plane = {.coefficients = coefficients};
    quantile_residuals(problem, &plane, residuals, residuals + points->count);

    Points on_plane = {.shape = points->shape};
    double *others = NEW(arena, double, points->shape.dimension);
    for (uint32_t i = 0; i < points->count; i++) {
        double pull =
            points_field(points, POINT_WEIGHT)[i] * (problem->quantile - (residuals[i] < 0));
        if (residuals[i] == 0)
            assert_int_equal(points_append(&on_plane, points, &i, 1, arena, &error), TAUT_OK);
        else
            points_add_row(points, i, pull, others);
    }
    Proof proof;
    double *tilt = NEW(arena, double, points->shape.dimension);
    QuantileProblem balance = {&on_plane, problem->quantile, .linear = others};
    assert_int_equal(quantile_prove(&balance, tilt, &proof, arena, &error), TAUT_OK);
    return proof;
}

static const double QUANTILES[] = {0.5, 0.5, 0.25, 0.9, 0.01};

static void check_against_every_vertex(uint64_t seed, size_t count, size_t dimension) {
    Arena arena = {0};
    Random random = {.seed = seed};
    Points points = random_points(&random, count, dimension, &arena);
    QuantileProblem problem = {&points, QUANTILES[seed % COUNT_OF(QUANTILES)], .linear = NULL};
    Vertices vertices = try_every_vertex(&problem);
    TiltedPlane plane;
    QuantileOutcome outcome = solve(&problem, &plane, &arena);
    assert_int_equal(outcome, isinf(vertices.least) ? QUANTILE_NO_VERTEX : QUANTILE_OPTIMAL);
    if (outcome == QUANTILE_OPTIMAL) {
        assert_close(1 + objective(&problem, plane.coefficients), 1 + vertices.least, 1e-10);
        Proof proof = prove(&problem, plane.coefficients, &arena);
        assert_true(proof.optimal);
        assert_int_equal(proof.unique, vertices.unique);

        if (objective(&problem, vertices.worst) > vertices.least + 1e-6)
            assert_false(prove(&problem, vertices.worst, &arena).optimal);
        plane.coefficients[0] += 1e-9;
        assert_false(prove(&problem, plane.coefficients, &arena).optimal);
    }
    arena_free(&arena);
}

static void small_problems_match_the_best_vertex(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 6000; seed++) {
        size_t dimension = 1 + seed / 7 % WIDEST;
        check_against_every_vertex(seed, dimension + seed % 13, dimension);
    }
}

static void problems_that_need_a_band_match_the_best_vertex(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++)
        check_against_every_vertex(seed, 110 + seed, 1 + seed % 2);
}

/* Points whose sides are known can be replaced by their pulls. */
static void a_linear_term_stands_for_absent_points(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        Arena arena = {0};
        taut_error error;
        Random random = {.seed = seed};
        size_t dimension = 2 + seed % 9;
        Points points = random_points(&random, 2000, dimension, &arena);
        QuantileProblem whole = {&points, QUANTILES[seed % COUNT_OF(QUANTILES)], .linear = NULL};
        TiltedPlane plane;
        assert_int_equal(solve(&whole, &plane, &arena), QUANTILE_OPTIMAL);
        double least = objective(&whole, plane.coefficients);

        Points near = {.shape = points.shape};
        double *linear = NEW(&arena, double, dimension);
        for (uint32_t i = 0; i < points.count; i++) {
            double residual = points_exact_residual(&points, i, plane.exact).high;
            double pull =
                points_field(&points, POINT_WEIGHT)[i] * (whole.quantile - (residual < 0));
            if (fabs(residual) < 1.01)
                assert_int_equal(points_append(&near, &points, &i, 1, &arena, &error), TAUT_OK);
            else
                points_add_row(&points, i, pull, linear);
        }
        QuantileProblem part = {&near, whole.quantile, .linear = linear};
        assert_int_equal(solve(&part, &plane, &arena), QUANTILE_OPTIMAL);
        assert_close(1 + objective(&whole, plane.coefficients), 1 + least, 1e-10);

        linear[0] += 3 * (double)points.count;
        assert_int_equal(solve(&part, &plane, &arena), QUANTILE_UNBOUNDED);
        arena_free(&arena);
    }
}

/* Gives each point one of `levels` levels or none, as an eliminated entry and as dense indicators.
 */
static void add_levels(Random *random, const Points *plain, size_t levels, Points forms[2],
                       Arena *arena) {
    taut_error error;
    size_t shared = plain->shape.dimension;
    forms[0] = (Points){.shape = {shared + levels, shared, 1, levels}};
    forms[1] = (Points){.shape = {shared + levels, shared + levels, 0, 0}};
    for (Points *form = forms; form < forms + 2; form++) {
        assert_int_equal(points_append_zeros(form, plain->count, arena, &error), TAUT_OK);
        memcpy(form->numbers, plain->numbers, shared * plain->capacity * sizeof(double));
        memcpy(points_edit(form, 0), points_edit(plain, 0),
               POINT_FIELDS * plain->capacity * sizeof(double));
    }
    for (size_t i = 0; i < plain->count; i++) {
        size_t level = i <= levels ? i : below(random, 1 + below(random, levels + 1));
        if (level == levels)
            continue;
        forms[0].numbers[shared * plain->capacity + i] = 1;
        forms[0].indexes[i] = (int32_t)(shared + level);
        forms[1].numbers[(shared + level) * plain->capacity + i] = 1;
    }
}

static void eliminated_levels_match_dense_indicators(void **state) {
    (void)state;
    size_t solved = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        Arena arena = {0};
        Random random = {.seed = seed};
        size_t levels = 1 + seed % 23;
        Points plain =
            random_points(&random, levels + 8 + below(&random, 600), 1 + seed % 4, &arena);
        Points forms[2];
        add_levels(&random, &plain, levels, forms, &arena);
        QuantileProblem eliminated = {&forms[0], QUANTILES[seed % COUNT_OF(QUANTILES)],
                                      .linear = NULL};
        QuantileProblem dense = {&forms[1], eliminated.quantile, .linear = NULL};
        TiltedPlane planes[2];
        QuantileOutcome outcome = solve(&dense, &planes[1], &arena);
        assert_int_equal(solve(&eliminated, &planes[0], &arena), outcome);
        if (outcome == QUANTILE_OPTIMAL) {
            solved++;
            assert_close(1 + objective(&dense, planes[0].coefficients),
                         1 + objective(&dense, planes[1].coefficients), 1e-10);
            Proof proof = prove(&eliminated, planes[0].coefficients, &arena);
            assert_true(proof.optimal);
            assert_int_equal(proof.unique, prove(&dense, planes[1].coefficients, &arena).unique);
        }
        arena_free(&arena);
    }
    assert_true(solved > 550);
}

/* The proof owes nothing to the interior-point method, which starts a model as wide as these. */
static void wide_problems_are_solved_in_few_pivots(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++) {
        Arena arena = {0};
        Random random = {.seed = seed};
        size_t dimension = 130;
        Points points = random_points(&random, 400 + 400 * seed, dimension, &arena);
        QuantileProblem problem = {&points, QUANTILES[seed], .linear = NULL};
        taut_error error;
        TiltedPlane plane;
        QuantileSolution solution;
        assert_int_equal(tilted_plane_new(&arena, dimension, &plane, &error), TAUT_OK);
        assert_int_equal(quantile_solve(&problem, &plane, &solution, &error), TAUT_OK);
        assert_true(prove(&problem, plane.coefficients, &arena).optimal);
        assert_in_range(solution.pivots, 0, dimension);
        arena_free(&arena);
    }
}

static bool stop_at_once(void *calls, int pass, double share) {
    (void)pass;
    (void)share;
    ++*(int *)calls;
    return false;
}

static void a_solve_can_be_cancelled(void **state) {
    (void)state;
    for (size_t dimension = 10; dimension < 200; dimension *= 4) {
        Arena arena = {0};
        Points points = random_points(&(Random){.seed = 1}, 400, dimension, &arena);
        int calls = 0;
        taut_options options = {.progress = stop_at_once, .progress_context = &calls};
        QuantileProblem problem = {&points, 0.5, .team = &(Team){.options = &options}};
        taut_error error;
        TiltedPlane plane;
        QuantileSolution solution;
        assert_int_equal(tilted_plane_new(&arena, dimension, &plane, &error), TAUT_OK);
        assert_int_equal(quantile_solve(&problem, &plane, &solution, &error), TAUT_CANCELLED);
        assert_int_equal(calls, 1);
        assert_int_equal(solution.pivots, 0);
        arena_free(&arena);
    }
}

static void ranking_finds_the_least_values_among_ties(void **state) {
    (void)state;
    enum { COUNT = 500 };
    double values[COUNT];
    uint32_t rows[COUNT];
    Ranked scratch[COUNT];
    for (uint64_t seed = 0; seed < 300; seed++) {
        Random random = {.seed = seed};
        for (size_t i = 0; i < COUNT; i++)
            values[i] = coordinate(&random, seed % 6);
        size_t wanted = 1 + below(&random, seed % 2 ? COUNT : 50);
        double greatest = rank_least(values, COUNT, wanted, rows, scratch);
        for (size_t i = 0; i < wanted; i++) {
            assert_true(values[rows[i]] <= greatest);
            values[rows[i]] = INFINITY;
        }
        for (size_t i = 0; i < COUNT; i++)
            assert_true(values[i] >= greatest);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_problems_match_the_best_vertex),
        cmocka_unit_test(problems_that_need_a_band_match_the_best_vertex),
        cmocka_unit_test(a_linear_term_stands_for_absent_points),
        cmocka_unit_test(eliminated_levels_match_dense_indicators),
        cmocka_unit_test(wide_problems_are_solved_in_few_pivots),
        cmocka_unit_test(a_solve_can_be_cancelled),
        cmocka_unit_test(ranking_finds_the_least_values_among_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
