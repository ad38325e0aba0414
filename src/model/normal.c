/* docs/numerics.md explains the error estimate, and the constants below. */
#include "model/normal.h"

#include "base/threads.h"

static const double ROUNDING = 0x1p-53;

/* Relative errors: that an answer may have, and beyond which a solve is not worth refining. */
static const double ASSURED = 1e-11;
static const double TOLERATED = 1e-6;

/* Solving in double-double costs less than a pass, unless the model is wider than this. */
enum { WIDEST_PRECISE_AT_ONCE = 256 };

enum { SMALL_TABLE = 10000 };

Dd normal_spread(const Fit *fit, size_t column) {
    GramColumn at = normal_column(&fit->plane.layout, column);
    Dd sum = gram_entry(fit->gram, at, GRAM_CONSTANT);
    Dd squares = gram_entry(fit->gram, at, at);
    Dd spread = dd_subtract(squares, dd_multiply(sum, dd_divide(sum, gram_weight(fit->gram))));
    return spread.high > 0x1p-96 * squares.high ? spread : dd(0);
}

double normal_inflation(const Fit *fit, size_t column) {
    Dd size = fit->plane.layout.intercept ? normal_spread(fit, column)
                                          : normal_product(fit, column, column);
    return matrix_get(&fit->squares.inverse, column, column).high * size.high;
}

const char *normal_name_inflated(Arena *arena, const Fit *fit, double least) {
    enum { MOST_NAMED = 8 };
    const Layout *layout = &fit->plane.layout;
    Listing names = {.text.arena = arena, .separator = ", ", .most = MOST_NAMED};
    for (size_t j = layout->intercept; j < layout->count; j++)
        if (normal_inflation(fit, j) > least)
            listing_add(&names, "%s", layout->names[j]);
    return names.count ? listing_end(&names, "more") : NULL;
}

static Dd mean_of(const Gram *gram, size_t value) {
    Dd sum = gram_entry(gram, (GramColumn){DENSE_BLOCK, (int32_t)value + 1}, GRAM_CONSTANT);
    return dd_add(dd(gram->values[value].shift), dd_divide(sum, gram_weight(gram)));
}

taut_status normal_set_up(const Job *job, Arena *arena, Gram *gram, Fit *fit) {
    const Design *design = job->design;
    CellsSeen *seen = NEW(arena, CellsSeen, design->grouping_count);
    TRY(arena_check(arena, job->error));
    for (size_t g = 0; g < design->grouping_count; g++) {
        bool *cells = NEW(arena, bool, gram->cell_room[g]);
        TRY(arena_check(arena, job->error));
        for (size_t cell = 0; cell < gram->cell_room[g]; cell++)
            cells[cell] = gram->counts[g][cell] > 0;
        seen[g] = (CellsSeen){cells, gram->cell_room[g]};
    }
    Layout *layout = &fit->plane.layout;
    TRY(layout_build(arena, design, fit->formula, seen, layout, job->error));
    for (size_t v = 0; layout->intercept && v <= design->dense_count; v++)
        layout->centres[v] = mean_of(gram, v).high;
    fit->gram = gram;
    fit->row_count = gram->rows;
    fit->baseline = mean_of(gram, design->dense_count);
    return gram_recentre(gram, layout->centres, job->error);
}

/* Relative errors of each stage. */
typedef struct {
    double reading, summing, solving;
    bool exact_integers;
} Precision;

static Precision precision_of(bool precise_sums, bool precise_solve) {
    double fine = ROUNDING * ROUNDING;
    return (Precision){
        .reading = precise_sums ? 2 * fine : ROUNDING,
        .summing = precise_sums ? 4 * fine : 16 * ROUNDING,
        .solving = precise_solve ? 4 * fine : 4 * ROUNDING,
        .exact_integers = precise_sums,
    };
}

static ColumnNoise column_noise(const Design *design, const Fit *fit, size_t column,
                                Precision precision) {
    const Gram *gram = fit->gram;
    const Layout *layout = &fit->plane.layout;
    GramColumn at = normal_column(layout, column);
    int value =
        column == layout->count ? (int)layout->dense_count : layout_value(layout, design, column);
    double squares = fabs(gram_entry(gram, at, at).high);
    /* Sums by cell are compensated, so a plain indicator brings no error of its own. */
    bool indicator = at.block != DENSE_BLOCK && value < 0 && !gram->shape->weighted;
    double summed = indicator ? 0 : squares;
    double magnitude = 0;
    if (value >= 0) {
        const GramValue *info = &gram->values[value];
        bool exact = precision.exact_integers && !info->magnitude.inexact;
        summed = fmax(squares, info->as_added);
        magnitude = exact ? 0 : sqrt(squares + info->shift * info->shift * gram_weight(gram).high);
    }
    return (ColumnNoise){
        .sums = sqrt(precision.summing * summed + precision.solving * squares),
        .values = precision.reading * magnitude,
        .uncertainty = 8 * ROUNDING * magnitude,
    };
}

typedef struct {
    const Design *design;
    Fit *fit;
    ColumnNoise *noise;
    double *scales; /* the coefficient with which a column alone would match the target in size */
} Equations;

static void estimate_noise(const Equations *equations, Precision precision) {
    const Fit *fit = equations->fit;
    const Layout *layout = &fit->plane.layout;
    for (size_t j = 0; j <= layout->count; j++)
        equations->noise[j] = column_noise(equations->design, fit, j, precision);
    /* A constant target has no size about its mean, but for its noise. */
    ColumnNoise target = equations->noise[layout->count];
    double size = fmax(sqrt(normal_product(fit, layout->count, layout->count).high),
                       fmax(target.uncertainty, target.sums));
    for (size_t j = 0; j < layout->count; j++)
        equations->scales[j] = size / sqrt(normal_product(fit, j, j).high);
}

/* Only the precise pass may call a column aliased, unless no row has it at all. */
static bool is_assured(const Fit *fit, SolutionError expected) {
    const Layout *layout = &fit->plane.layout;
    for (size_t j = 0; j < layout->count; j++)
        if (fit->squares.aliased[j] && normal_column(layout, j).index != NO_CELL)
            return false;
    return expected.coefficients <= ASSURED && expected.std_errors <= ASSURED;
}

/* Tries the quicker ways first, and stops at one whose answer is assured. The last is the whole
 * system in double-double, whose verdict on aliasing is final. */
static taut_status solve(const Job *job, const Equations *equations, Arena *arena,
                         SolutionError *expected) {
    Fit *fit = equations->fit;
    size_t count = fit->plane.layout.count;
    bool precise_sums = fit->gram->shape->precise;
    size_t size = 0;
    int32_t block = equations_largest_block(&fit->plane.layout, &size);
    /* Other losses and solvers start from the whitener, which absorbing does not give. */
    bool absorb = count > WIDEST_PRECISE_AT_ONCE && 3 * size > count &&
                  fit->loss.kind == LOSS_SQUARED && !job->settings.gradient_descent;
    size_t threads = count > WIDEST_PRECISE_AT_ONCE ? threads_to_use(job->options.threads) : 1;
    double work = (double)count * (double)count * (double)(count - (absorb ? size : 0));
    const struct {
        bool worth_trying;
        Method method;
    } attempts[] = {
        {!precise_sums && work > pow(WIDEST_PRECISE_AT_ONCE, 3),
         {false, absorb ? block : NO_INDEX, threads}},
        {absorb, {true, block, threads}},
        {precise_sums || !absorb, {true, NO_INDEX, threads}},
    };
    Arena *room = arena_child(arena);
    if (!room)
        return FAIL_MEMORY(job->error);
    bool assured = false;
    for (size_t i = 0; i < COUNT_OF(attempts) && !assured; i++) {
        if (!attempts[i].worth_trying)
            continue;
        arena_free(room);
        estimate_noise(equations, precision_of(precise_sums, attempts[i].method.precise));
        TRY(equations_solve(room, fit, attempts[i].method, equations->noise, job->error));
        *expected = least_squares_error(&fit->squares, equations->noise, equations->scales);
        assured = is_assured(fit, *expected);
    }
    return TAUT_OK;
}

static taut_status refuse(const Job *job, const Fit *fit) {
    double worst = 0;
    for (size_t j = fit->plane.layout.intercept; j < fit->plane.layout.count; j++)
        worst = fmax(worst, normal_inflation(fit, j));
    const char *names = normal_name_inflated(job->arena, fit, worst * 1e-6);
    return FAIL(job->error, TAUT_BAD_DATA,
                "these columns are so nearly dependent that no coefficient for them can be "
                "trusted: %s\n"
                "leave one of them out or, for powers and products, first subtract a typical "
                "value: I(x - 2000)",
                names ? names : "all of them");
}

/* Makes the plane, and decides whether doubles are enough to apply it. */
static taut_status make_plane(const Equations *equations, Arena *arena, taut_error *error) {
    Fit *fit = equations->fit;
    size_t count = fit->squares.count;
    /* What is below the last digit of even a precise solve is 0, and should print as 0. */
    for (size_t j = 0; j < count; j++)
        if (fabs(fit->squares.coefficients[j].high) < 0x1p-96 * equations->scales[j])
            fit->squares.coefficients[j] = dd(0);
    fit->plane.coefficients = NEW_COPY(arena, Dd, fit->squares.coefficients, count);
    fit->df_residual = fit->row_count - (int64_t)fit->squares.rank;

    estimate_noise(equations, (Precision){.reading = ROUNDING, .solving = ROUNDING});
    SolutionError in_doubles =
        least_squares_error(&fit->squares, equations->noise, equations->scales);
    fit->plane.precise =
        !(in_doubles.residuals <= ASSURED / 10 && in_doubles.std_errors <= ASSURED);
    return arena_check(arena, error);
}

taut_status normal_solve(const Job *job, Arena *arena, Fit *fit, Verdict *verdict) {
    size_t count = fit->plane.layout.count;
    bool precise = fit->gram->shape->precise;
    Equations equations = {job->design, fit, NEW(arena, ColumnNoise, count + 1),
                           NEW(arena, double, count)};
    TRY(arena_check(arena, job->error));
    SolutionError expected = {0};
    TRY(solve(job, &equations, arena, &expected));
    /* Whether a fit is perfect is for the precise pass to say, too. */
    if (!precise && !(is_assured(fit, expected) && fit->squares.residual_sum.high > 0)) {
        verdict->need = NEEDS_PRECISION;
        return TAUT_OK;
    }
    if (!(expected.coefficients <= TOLERATED && expected.std_errors <= TOLERATED))
        return refuse(job, fit);
    bool small = fit->row_count < SMALL_TABLE;
    bool saturated = fit->row_count == (int64_t)fit->squares.rank;
    if (saturated)
        fit->squares.residual_sum = dd(0);
    verdict->residual_floor = saturated ? INFINITY : expected.residual_floor;
    /* The whitening pass is cheap on small tables, where users count the digits. */
    if (precise && fit->squares.whitener.high &&
        fmax(expected.coefficients, expected.std_errors) > (small ? ASSURED / 1000 : ASSURED))
        verdict->need = NEEDS_WHITENING;
    else if (!saturated && !(expected.residual_sum <= (precise ? ROUNDING : ASSURED)))
        verdict->need = NEEDS_RESIDUALS;
    return make_plane(&equations, arena, job->error);
}
