/* docs/numerics.md explains the steps, and the constants below. */
#include "estimators/squares/normal.h"

#include "estimators/squares/noise.h"
#include "estimators/squares/solution_error.h"

/* Relative errors: that an answer may have, and beyond which a solve is not worth refining. */
static const double ASSURED = 1e-11;
static const double TOLERATED = 1e-6;

/* Up to so many columns, double-double costs little: beside a whole job, and beside the precise
 * pass. */
enum { NARROW = 24, NARROW_FOR_PRECISE_SUMS = 128 };

enum { SMALL_TABLE = 10000 };

GramColumn normal_column(const Layout *layout, size_t column) {
    if (column == layout->count)
        return (GramColumn){DENSE_BLOCK, (int32_t)layout->dense_count + 1};
    ColumnOrigin origin = layout->origins[column];
    return (GramColumn){origin.block, origin.index + (origin.block == DENSE_BLOCK)};
}

Dd normal_spread(const SquaresFit *fit, size_t column) {
    GramColumn at = normal_column(&fit->linear.layout, column);
    Dd sum = gram_entry(fit->gram, at, GRAM_CONSTANT);
    Dd squares = gram_entry(fit->gram, at, at);
    Dd spread = dd_subtract(squares, dd_multiply(sum, dd_divide(sum, gram_weight(fit->gram))));
    return spread.high > 0x1p-96 * squares.high ? spread : dd(0);
}

double normal_largest_entry(const SquaresFit *fit, size_t column) {
    const Layout *layout = &fit->linear.layout;
    int value = layout_value(layout, fit->view.design, column);
    return value < 0 ? 1 : fmax(-layout->ranges[value].least, layout->ranges[value].greatest);
}

double normal_inflation(const SquaresFit *fit, size_t column) {
    Dd size = fit->linear.layout.intercept ? normal_spread(fit, column)
                                           : normal_product(fit, column, column);
    return inverse_entry(&fit->solution.inverse, column, column).high * size.high;
}

const char *normal_name_inflated(Arena *arena, const SquaresFit *fit, double least) {
    enum { MOST_NAMED = 8 };
    const Layout *layout = &fit->linear.layout;
    Listing names = {.text.arena = arena, .separator = ", ", .most = MOST_NAMED};
    for (size_t j = layout->intercept; j < layout->count; j++)
        if (normal_inflation(fit, j) > least)
            listing_add(&names, "%s", layout->names[j]);
    return names.count ? listing_end(&names, "more") : NULL;
}

Dd normal_mean(const Gram *gram, size_t value) {
    Dd sum = gram_entry(gram, (GramColumn){DENSE_BLOCK, (int32_t)value + 1}, GRAM_CONSTANT);
    return dd_add(dd(gram->values[value].shift), dd_divide(sum, gram_weight(gram)));
}

taut_status normal_set_up(const Job *job, Arena *arena, Gram *gram, SquaresFit *fit) {
    const Design *design = fit->view.design;
    const CellsSeen *seen =
        cells_seen(arena, gram->counts, gram->cell_room, design->grouping_count);
    TRY(arena_check(arena, job->error));
    Layout *layout = &fit->linear.layout;
    TRY(layout_build(arena, fit->view, seen, AGAINST_REFERENCE, layout, job->error));
    bool has_constant = layout->intercept || design->absorbed_count > 0;
    for (size_t v = 0; has_constant && v <= design->dense_count; v++)
        layout->centres[v] = normal_mean(gram, v).high;
    layout->ranges = NEW_RAW(arena, ValueRange, design->value_count);
    TRY(arena_check(arena, job->error));
    for (size_t v = 0; v < design->value_count; v++)
        layout->ranges[v] = gram->values[v].range;
    fit->gram = gram;
    fit->row_count = gram->rows;
    fit->mean = normal_mean(gram, design->dense_count);
    TRY(gram_recentre(gram, layout->centres, job->error));
    noise_total_by_levels(design, layout, gram);
    return TAUT_OK;
}

typedef struct {
    const Job *job;
    const SquaresFit *fit;
    Problem problem;
    ColumnNoise *noise;
    double *scales; /* the coefficient with which a column alone would match the target in size */
} Equations;

static taut_status equations_new(Arena *arena, Equations *equations) {
    const SquaresFit *fit = equations->fit;
    size_t count = fit->linear.layout.count;
    GramColumn *columns = NEW(arena, GramColumn, count + 1);
    double *norms = NEW(arena, double, count + 1);
    equations->noise = NEW(arena, ColumnNoise, count + 1);
    equations->scales = NEW(arena, double, count);
    TRY(arena_check(arena, equations->job->error));
    for (size_t j = 0; j <= count; j++) {
        columns[j] = normal_column(&fit->linear.layout, j);
        norms[j] = sqrt(fabs(gram_entry(fit->gram, columns[j], columns[j]).high));
    }
    equations->problem = (Problem){.gram = fit->gram,
                                   .count = count,
                                   .columns = columns,
                                   .norms = norms,
                                   .noise = equations->noise};
    return TAUT_OK;
}

typedef struct {
    int eliminated;
    bool precise;
} Method;

static taut_status solve_by(Method method, Equations *equations, Arena *arena,
                            LeastSquares *solution) {
    const Job *job = equations->job;
    Team team = job_team(job);
    Problem *problem = &equations->problem;
    problem->eliminated = method.eliminated;
    problem->precise = method.precise;
    problem->team = &team;
    noise_of_solving(equations->fit->view.design, equations->fit, problem, equations->noise);
    taut_status status = problem_solve(arena, problem, solution, job->error);
    problem->team = NULL;
    return status;
}

/* Whether a dense solve in double-double, and the whitening pass, take less than a minute or so. */
static bool can_solve_whole(const SquaresFit *fit) {
    const double most_products = 1e11;
    double count = (double)fit->linear.layout.count;
    return count * count * (count + (double)fit->row_count) <= most_products;
}

static SolutionError estimate_error(const Equations *equations) {
    const Problem *problem = &equations->problem;
    /* A constant target has no size about its mean, but for its noise. */
    ColumnNoise target = equations->noise[problem->count];
    double size = fmax(problem->norms[problem->count], fmax(target.uncertainty, target.sums));
    for (size_t j = 0; j < problem->count; j++)
        equations->scales[j] = size / problem->norms[j];
    return solution_error(&equations->fit->solution, equations->noise, equations->scales);
}

/* What came of one way of solving. */
typedef struct {
    bool assured;
    bool whitenable; /* the whitening pass would mend what is not */
    SolutionError expected;
    SolutionError in_doubles; /* of applying it to rows */
} Outcome;

static double worse_of(SolutionError error) {
    return fmax(error.coefficients, error.std_errors);
}

/* The whitening pass mends what the kept columns lose, but not what the eliminated lose among
 * themselves, which the others' condition number multiplies. */
static bool can_whiten_kept(const Equations *equations, double error) {
    const Inverse *inverse = &equations->fit->solution.inverse;
    const double sums_error = 0x1p-100;
    double inflation = 0;
    for (size_t a = 0; a < inverse->slopes.count; a++) {
        double norm = equations->problem.norms[inverse->columns[inverse->kept.columns + a]];
        double own = matrix_get(&inverse->own, a, a - inverse->cells[a].first).high;
        inflation = fmax(inflation, own * norm * norm);
    }
    return error <= TOLERATED && inflation * sqrt(error * sums_error) <= ASSURED;
}

static Outcome judge(const Equations *equations) {
    const SquaresFit *fit = equations->fit;
    if (fit->solution.failed)
        return (Outcome){.assured = false};
    Outcome outcome = {.expected = estimate_error(equations)};
    outcome.assured =
        outcome.expected.coefficients <= ASSURED && outcome.expected.std_errors <= ASSURED;
    for (size_t j = 0; j < fit->solution.count; j++)
        if (fit->solution.aliased[j] && !problem_is_sure_of(&equations->problem, &fit->solution, j))
            outcome.assured = false;
    noise_of_applying(fit->view.design, fit, &equations->problem, equations->noise);
    outcome.in_doubles = solution_error(&fit->solution, equations->noise, equations->scales);
    /* Leverages and robust errors would cancel the digits of an inverse in doubles. */
    outcome.assured &= equations->problem.precise || outcome.in_doubles.std_errors <= ASSURED;
    outcome.whitenable =
        fit->solution.whitener.high || (fit->solution.kept_whitener.high &&
                                        can_whiten_kept(equations, worse_of(outcome.expected)));
    return outcome;
}

/* The grouping with the most columns, or ELIMINATE_NOTHING, and how many columns are left. */
static int largest_grouping(const Design *design, const Layout *layout, size_t *kept) {
    int largest = ELIMINATE_NOTHING;
    *kept = layout->count;
    for (size_t g = 0; g < design->grouping_count; g++) {
        size_t others = layout->count;
        for (size_t b = 0; b < layout->block_count; b++)
            for (size_t cell = 0;
                 design->blocks[b].grouping == g && cell < layout->blocks[b].cell_count; cell++)
                others -= layout->blocks[b].columns[cell] >= 0;
        if (others < *kept) {
            largest = (int)g;
            *kept = others;
        }
    }
    return largest;
}

/* Tries the quicker ways first, and stops at one whose answer is assured. Ordinary sums get one
 * try, since they are more likely at fault than the solve is. */
static taut_status solve(Equations *equations, Arena *arena, SquaresFit *fit, Outcome *outcome) {
    const Layout *layout = &fit->linear.layout;
    bool precise_sums = fit->gram->shape->precise;
    bool wide = layout->count > NARROW;
    size_t kept = 0;
    int eliminated = wide ? largest_grouping(fit->view.design, layout, &kept) : ELIMINATE_NOTHING;
    bool eliminate = eliminated != ELIMINATE_NOTHING;
    const struct {
        bool worth_trying;
        Method method;
    } tries[] = {
        {precise_sums ? eliminate && kept > NARROW_FOR_PRECISE_SUMS : wide, {eliminated, false}},
        {precise_sums && eliminate, {eliminated, true}},
        {precise_sums || !wide, {ELIMINATE_NOTHING, true}},
    };
    Arena *room = arena_child(arena);
    if (!room)
        return FAIL_MEMORY(equations->job->error);
    for (size_t i = 0; i < COUNT_OF(tries) && !outcome->assured; i++) {
        if (!tries[i].worth_trying)
            continue;
        arena_free(room);
        TRY(solve_by(tries[i].method, equations, room, &fit->solution));
        *outcome = judge(equations);
        if (fit->solution.kept_whitener.high && !fit->solution.failed &&
            (outcome->whitenable || !can_solve_whole(fit)))
            break;
    }
    return TAUT_OK;
}

taut_status normal_refuse(const Job *job, const SquaresFit *fit) {
    double worst = 0;
    for (size_t j = fit->linear.layout.intercept; j < fit->linear.layout.count; j++)
        worst = fmax(worst, normal_inflation(fit, j));
    const char *names = normal_name_inflated(job->scratch, fit, worst * 1e-6);
    return FAIL(job->error, TAUT_BAD_DATA,
                "these columns are so nearly dependent%s that no coefficient for them can be "
                "trusted: %s\n"
                "leave one of them out or, for powers and products, first subtract a typical "
                "value: I(x - 2000)",
                fit->view.design->absorbed_count ? ", beside the absorbed effects," : "",
                names ? names : "all of them");
}

static taut_status make_linear(const Equations *equations, SolutionError in_doubles, Arena *arena,
                               SquaresFit *fit) {
    size_t count = fit->solution.count;
    /* What is below the last digit of even a precise solve is 0, and should print as 0. */
    for (size_t j = 0; j < count; j++)
        if (fabs(fit->solution.coefficients[j].high) < 0x1p-96 * equations->scales[j])
            fit->solution.coefficients[j] = dd(0);
    fit->linear.coefficients = NEW_COPY(arena, Dd, fit->solution.coefficients, count);
    fit->df_residual = fit->row_count - (int64_t)fit->solution.rank;
    fit->linear.precise =
        !(in_doubles.residuals <= ASSURED / 10 && in_doubles.std_errors <= ASSURED);
    return arena_check(arena, equations->job->error);
}

taut_status normal_solve(const Job *job, Arena *arena, SquaresFit *fit, Verdict *verdict) {
    bool precise = fit->gram->shape->precise;
    Equations equations = {.job = job, .fit = fit};
    Outcome outcome = {0};
    TRY(equations_new(arena, &equations));
    TRY(solve(&equations, arena, fit, &outcome));
    SolutionError expected = outcome.expected;
    /* Whether a fit is perfect is for the precise pass to say, too. */
    if (!precise && !(outcome.assured && fit->solution.residual_sum.high > 0)) {
        verdict->need = NEEDS_PRECISION;
        return TAUT_OK;
    }
    if (!(expected.coefficients <= TOLERATED && expected.std_errors <= TOLERATED) ||
        !(outcome.assured || outcome.whitenable))
        return normal_refuse(job, fit);
    bool small = fit->row_count < SMALL_TABLE;
    bool saturated = fit->row_count == (int64_t)fit->solution.rank;
    if (saturated)
        fit->solution.residual_sum = dd(0);
    verdict->error = fmax(fmax(expected.coefficients, expected.std_errors), expected.residual_sum);
    verdict->residual_floor = saturated ? INFINITY : expected.residual_floor;
    /* The whitening pass is cheap on small tables, where users count the digits. */
    double allowed = small && fit->solution.whitener.high ? ASSURED / 1000 : ASSURED;
    if (precise && outcome.whitenable && worse_of(expected) > allowed)
        verdict->need = NEEDS_WHITENING;
    else if (!saturated && !(expected.residual_sum <= (precise ? 0x1p-53 : ASSURED)))
        verdict->need = NEEDS_RESIDUALS;
    return make_linear(&equations, outcome.in_doubles, arena, fit);
}
