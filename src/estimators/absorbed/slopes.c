#include "estimators/absorbed/slopes.h"

#include "base/long_array.h"
#include "estimators/absorbed/gradients.h"
#include "estimators/squares/solution_error.h"

/* Relative errors in a column less its effects: to aim for at first and later, and to accept. */
static const double FIRST_AIM = 1e-9, LATER_AIM = 1e-13, ACCEPTED = 1e-8;

/* Relative errors in the slopes: that need no further round, and that are promised. */
static const double ASSURED = 1e-11, PROMISED = 1e-9;

/* If they leave no more than this of a column's size, the effects determine it. */
static const double DETERMINED = 1e-11;

/* What may be left of the probe in any row, whatever its weight. */
static const double PROBE_LEFT = DEPENDENCY_TOLERANCE / 100;

enum { MOST_ROUNDS = 5 };

typedef struct {
    Job *job;
    SquaresFit *fit;
    Demeaning *demeaning;
    Gradients gradients;
    Arena *pass_arena, *solution_arena; /* emptied in each round */
    const WithinSums *sums;

    /* For each of the demeaning's columns, and the rest of its last panel */
    double *sizes;   /* its norm before any effects */
    double *squares; /* its sum of squares now */
    double *errors;  /* bounds the norm of what the effects have yet to take out of it */
} Rounds;

static taut_status sum_rows(Rounds *rounds, bool with_products) {
    WithinRequest request = {*rounds->demeaning, with_products};
    request.demeaning.precise &= with_products;
    Pass pass = {&within_pass, &request, .view = rounds->fit->view};
    arena_free(rounds->pass_arena);
    TRY(executor_run_pass(&rounds->job->executor, &pass, rounds->pass_arena));
    rounds->sums = pass.state;
    for (size_t j = 0; with_products && j <= target_column(rounds->demeaning); j++)
        rounds->squares[j] = matrix_get(&rounds->sums->products, j, j).high;
    return TAUT_OK;
}

static size_t panel_start(const Rounds *rounds, size_t panel) {
    return panel * numbering_end(rounds->demeaning->numbering);
}

static taut_status correct_effects(Rounds *rounds, double aim, bool *converged) {
    *converged = true;
    for (size_t panel = 0; *converged && panel < panel_count(rounds->demeaning); panel++) {
        const double *squares = &rounds->squares[QUAD_LANES * panel];
        Correction correction = {
            .sums = &rounds->sums->totals.sums[panel_start(rounds, panel)],
            .squares = {squares[0], squares[1], squares[2], squares[3]},
            .effects = &rounds->demeaning->effects[panel_start(rounds, panel)],
            .has_probe = panel == 0,
            .aim = aim,
        };
        TRY(gradients_correct(&rounds->gradients, &correction, converged));
    }
    return TAUT_OK;
}

static bool is_determined(const Rounds *rounds, size_t column) {
    return sqrt(rounds->squares[column]) <= DETERMINED * rounds->sizes[column];
}

/* Returns the greatest relative error. */
static double bound_errors(Rounds *rounds) {
    double worst = 0;
    Quad bounds = {0};
    for (size_t j = 0; j <= target_column(rounds->demeaning); j++) {
        if (j % QUAD_LANES == 0)
            bounds =
                gradients_bound(&rounds->gradients,
                                &rounds->sums->totals.sums[panel_start(rounds, j / QUAD_LANES)]);
        rounds->errors[j] = sqrt(fmin(fabs(bounds[j % QUAD_LANES]), rounds->squares[j]));
        if (j != PROBE && !is_determined(rounds, j))
            worst = fmax(worst, rounds->errors[j] / sqrt(rounds->squares[j]));
    }
    return worst;
}

static bool probe_is_gone(const Rounds *rounds) {
    return fmax(-rounds->sums->probe.least, rounds->sums->probe.greatest) <= PROBE_LEFT;
}

/* `column` is the layout's, or its count for the target. */
static ColumnNoise noise_in(const Rounds *rounds, size_t column) {
    const SquaresFit *fit = rounds->fit;
    const Layout *layout = &fit->linear.layout;
    bool precise = rounds->demeaning->precise;
    size_t j = FIRST_FEATURE + column;
    double centre = column < layout->count ? layout_centre(layout, column)
                                           : layout->centres[layout->dense_count];
    double magnitude = hypot(rounds->sizes[j], centre * sqrt(gram_weight(fit->gram).high));
    return (ColumnNoise){
        .sums = (precise ? 0x1p-50 : 0x1p-26) * sqrt(rounds->squares[j]),
        .values = (precise ? 0x1p-100 : 0x1p-52) * magnitude,
        .uncertainty = 0x1p-50 * magnitude + DETERMINED * rounds->sizes[j] + 4 * rounds->errors[j],
    };
}

/* Relative to what the other features leave of each. */
static double error_in_features(const Rounds *rounds) {
    const Inverse *inverse = &rounds->fit->solution.inverse;
    double error = 0;
    for (size_t j = 0; j < inverse->count; j++)
        error += rounds->errors[FIRST_FEATURE + j] * sqrt(inverse_entry(inverse, j, j).high);
    return error;
}

/* What the effects' errors can do to the slopes, against the same scales as in solution_error. */
static double error_from_effects(const Rounds *rounds, const double *scales) {
    const LeastSquares *solution = &rounds->fit->solution;
    const double *errors = &rounds->errors[FIRST_FEATURE];
    double in_residuals = errors[solution->count];
    double in_features = error_in_features(rounds);
    for (size_t j = 0; j < solution->count; j++)
        in_residuals += errors[j] * fabs(solution->coefficients[j].high);
    double worst = 0;
    for (size_t j = 0; j < solution->count; j++)
        if (!solution->aliased[j] && in_residuals > 0)
            worst = fmax(worst, sqrt(inverse_entry(&solution->inverse, j, j).high) * in_features *
                                    in_residuals /
                                    fmax(fabs(solution->coefficients[j].high), scales[j]));
    /* The residual sum is too large by the square of what is left in the residuals. */
    double residual_sum = solution->residual_sum.high;
    return residual_sum > 0 ? fmax(worst, in_residuals * in_residuals / residual_sum) : worst;
}

/* Relative errors of the slopes and their standard errors. */
typedef struct {
    double from_rounding, from_effects;
} SlopeErrors;

/* Doubles cannot tell a dependence among the features, or a perfect fit, from a near one. */
static bool needs_exact_products(const Rounds *rounds) {
    const LeastSquares *solution = &rounds->fit->solution;
    for (size_t j = 0; j < solution->count; j++)
        if (solution->aliased[j] && !is_determined(rounds, FIRST_FEATURE + j))
            return true;
    return solution->residual_sum.high == 0 &&
           !is_determined(rounds, target_column(rounds->demeaning));
}

static SlopeErrors judge(const Rounds *rounds, const ColumnNoise *noise, double *scales) {
    LeastSquares *solution = &rounds->fit->solution;
    const double *squares = &rounds->squares[FIRST_FEATURE];
    ColumnNoise residual = {0};
    noise_add(&residual, noise[solution->count], 1);
    for (size_t j = 0; j < solution->count; j++)
        noise_add(&residual, noise[j], solution->coefficients[j].high);
    if (solution->residual_sum.high <= residual.uncertainty)
        solution->residual_sum = dd(0);
    double target = fmax(sqrt(squares[solution->count]), noise[solution->count].uncertainty);
    for (size_t j = 0; j < solution->count; j++)
        scales[j] = target / sqrt(squares[j]);
    SolutionError expected = solution_error(solution, noise, scales);
    double rounding = fmax(expected.coefficients, expected.std_errors);
    if (solution->residual_sum.high > 0)
        rounding = fmax(rounding, expected.residual_sum);
    if (!rounds->demeaning->precise && needs_exact_products(rounds))
        rounding = INFINITY;
    return (SlopeErrors){rounding, error_from_effects(rounds, scales)};
}

static taut_status solve(const Rounds *rounds, SlopeErrors *errors) {
    Arena *arena = rounds->solution_arena;
    size_t count = rounds->fit->linear.layout.count;
    arena_free(arena);
    ColumnNoise *noise = NEW_RAW(arena, ColumnNoise, count + 1);
    double *scales = NEW_RAW(arena, double, count);
    TRY(arena_check(arena, rounds->job->error));
    NormalEquations equations = {.noise = noise, .team = rounds->gradients.team};
    TRY(matrix_new(arena, count + 1, count + 1, true, &equations.products, rounds->job->error));
    for (size_t i = 0; i <= count; i++) {
        noise[i] = noise_in(rounds, i);
        for (size_t j = 0; j <= i && !is_determined(rounds, FIRST_FEATURE + i); j++)
            if (!is_determined(rounds, FIRST_FEATURE + j))
                matrix_set(
                    &equations.products, i, j,
                    matrix_get(&rounds->sums->products, FIRST_FEATURE + i, FIRST_FEATURE + j));
    }
    TRY(least_squares_solve(arena, &equations, &rounds->fit->solution, rounds->job->error));
    *errors = judge(rounds, noise, scales);
    return TAUT_OK;
}

static taut_status refuse_levels(const Job *job) {
    return FAIL(job->error, TAUT_BAD_DATA,
                "the absorbed factors' levels are so poorly connected that the slopes cannot be "
                "found to nine digits\n"
                "absorb fewer factors, or leave out the rows whose weights are next to nothing");
}

/* Makes the pass, again and precisely if rounding asks for that. */
static taut_status check_effects(Rounds *rounds, double *in_columns, SlopeErrors *in_slopes) {
    for (;; rounds->demeaning->precise = true) {
        TRY(sum_rows(rounds, true));
        *in_columns = bound_errors(rounds);
        TRY(solve(rounds, in_slopes));
        if (rounds->demeaning->precise || in_slopes->from_rounding <= ASSURED)
            return TAUT_OK;
    }
}

static taut_status run_rounds(Rounds *rounds) {
    Gradients *gradients = &rounds->gradients;
    double in_columns = 0;
    SlopeErrors in_slopes = {0};
    TRY(sum_rows(rounds, false));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool converged = false;
        if (round > 0 && !probe_is_gone(rounds))
            TRY(gradients_strengthen(gradients));
        TRY(correct_effects(rounds, round ? LATER_AIM : FIRST_AIM, &converged));
        if (!converged)
            return refuse_levels(rounds->job);
        TRY(check_effects(rounds, &in_columns, &in_slopes));
        /* Robust errors rest on each row, so they feel the error itself and not its square. */
        bool deserves_more = round == 0 && error_in_features(rounds) > 10 * ACCEPTED;
        if (probe_is_gone(rounds) && in_columns <= ACCEPTED && in_slopes.from_effects <= ASSURED &&
            !deserves_more)
            break;
    }
    TRY(team_check(gradients->team, rounds->job->error));
    if (!probe_is_gone(rounds))
        return refuse_levels(rounds->job);
    /* The bound for an aliased column's error is also the doubt that it is aliased. */
    if (!(in_slopes.from_rounding + in_slopes.from_effects <= PROMISED &&
          in_columns <= sqrt(PROMISED)))
        return normal_refuse(rounds->job, rounds->fit);
    return TAUT_OK;
}

static void start_columns(const Rounds *rounds, const Reduced *reduced) {
    const SquaresFit *fit = rounds->fit;
    Quad *effects = rounds->demeaning->effects;
    memset(effects, 0, effect_count(rounds->demeaning) * sizeof *effects);
    for (size_t i = 0; i < reduced->size; i++) {
        double effect = 2 * hash_to_unit(hash_number(PROBE, i)) - 1;
        effects[reduced->levels[i]][PROBE] = effect;
        rounds->squares[PROBE] += reduced->level_weights[i] * effect * effect;
    }
    for (size_t j = 0; j <= fit->linear.layout.count; j++) {
        rounds->squares[FIRST_FEATURE + j] = fabs(normal_product(fit, j, j).high);
        rounds->sizes[FIRST_FEATURE + j] = sqrt(rounds->squares[FIRST_FEATURE + j]);
    }
}

static taut_status run(Rounds *rounds, Arena *scratch) {
    size_t columns = QUAD_LANES * panel_count(rounds->demeaning);
    rounds->pass_arena = arena_child(scratch);
    rounds->sizes = NEW(scratch, double, columns);
    rounds->errors = NEW(scratch, double, columns);
    TRY(gradients_start(&rounds->gradients));
    start_columns(rounds, rounds->gradients.reduced);
    TRY(run_rounds(rounds));
    for (size_t j = FIRST_FEATURE; j <= target_column(rounds->demeaning); j++)
        rounds->squares[j] *= !is_determined(rounds, j);
    return TAUT_OK;
}

taut_status find_slopes(Job *job, Arena *arena, const Reduced *reduced, SquaresFit *fit,
                        Within *within) {
    Demeaning *demeaning = &within->demeaning;
    *demeaning = (Demeaning){fit->linear.layout, fit->rows, within->census.numbering,
                             .precise = fit->gram->shape->precise};
    demeaning->effects = NEW_LONG(arena, Quad, effect_count(demeaning));
    Arena scratch = {0};
    Team team = job_team(job);
    Rounds rounds = {
        .job = job,
        .fit = fit,
        .demeaning = demeaning,
        .gradients = {.reduced = reduced, .arena = &scratch, .team = &team, .error = job->error},
        .solution_arena = arena_child(job->scratch),
        .squares = NEW(arena, double, QUAD_LANES *panel_count(demeaning)),
    };
    TRY(arena_check(arena, job->error));
    TRY(arena_check(job->scratch, job->error));
    within->spreads = &rounds.squares[FIRST_FEATURE];
    taut_status status = run(&rounds, &scratch);
    arena_free(&scratch);
    return status;
}
