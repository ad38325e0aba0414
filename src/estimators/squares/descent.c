/* Gradient descent with Nesterov's momentum, on standardised columns.
 *
 * With A the columns' correlations and c their correlations with the target, the loss at b is
 * 1 - 2 c'b + b'A b, and half its gradient is g = A b - c. So a step costs one product with A and
 * no pass over the rows. Momentum is dropped whenever it would raise the loss (O'Donoghue and
 * Candès 2015), so the loss never rises. Sums are in double-double: rounding never stalls the
 * descent. */
#include "estimators/squares/descent.h"

enum { MOST_STEPS = 20000 };

/* The descent ends when no entry of the gradient is larger. The coefficients are then within this
 * over A's least eigenvalue, and one below 1e-6 would take more steps than are allowed. */
static const double FLAT = 1e-18;

typedef struct {
    size_t column; /* of the layout */
    Dd mean, size; /* the root of its sum of squares about that mean */
    Dd position, gradient;
    double velocity, turn; /* the last step, and what it added to the gradient */
} Coordinate;

typedef struct {
    const Job *job;
    const SquaresFit *fit;
    size_t count;
    Coordinate *coordinates; /* for each column that is not aliased or the intercept */
    Coordinate target;
    Matrix correlations;
    Matrix step, turn; /* one row each */
    double rate;
    Dd loss;
} Descent;

/* Without an intercept to take up their means, columns are scaled but not centred. */
static Coordinate standardise(const SquaresFit *fit, size_t column) {
    Coordinate made = {.column = column};
    Dd squares = normal_product(fit, column, column);
    if (fit->linear.layout.intercept) {
        made.mean = dd_divide(normal_product(fit, column, 0), normal_product(fit, 0, 0));
        squares = normal_spread(fit, column);
    }
    made.size = dd_sqrt(squares);
    return made;
}

static Dd correlation(const SquaresFit *fit, const Coordinate *a, const Coordinate *b) {
    Dd products = dd_add_product(normal_product(fit, a->column, b->column), dd_negate(a->mean),
                                 normal_product(fit, b->column, 0));
    return a->size.high > 0 ? dd_divide(products, dd_multiply(a->size, b->size)) : dd(0);
}

/* The rate is 1 over Gershgorin's bound on A's eigenvalues, so a plain step never overshoots. */
static void correlate(Descent *descent) {
    double bound = 1;
    for (size_t i = 0; i < descent->count; i++) {
        Coordinate *own = &descent->coordinates[i];
        double total = 0;
        for (size_t j = 0; j < descent->count; j++) {
            Dd entry = correlation(descent->fit, own, &descent->coordinates[j]);
            matrix_set(&descent->correlations, i, j, entry);
            total += fabs(entry.high);
        }
        bound = fmax(bound, total);
        own->gradient = dd_negate(correlation(descent->fit, &descent->target, own));
    }
    descent->rate = 1 / bound;
}

static taut_status set_up(Descent *descent, Arena *arena) {
    const SquaresFit *fit = descent->fit;
    const Layout *layout = &fit->linear.layout;
    taut_error *error = descent->job->error;
    descent->coordinates = NEW(arena, Coordinate, layout->count);
    TRY(arena_check(arena, error));
    for (size_t j = layout->intercept; j < layout->count; j++)
        if (!fit->solution.aliased[j])
            descent->coordinates[descent->count++] = standardise(fit, j);
    descent->target = standardise(fit, layout->count);
    descent->loss = dd(1);
    TRY(matrix_new(arena, descent->count, descent->count, true, &descent->correlations, error));
    TRY(matrix_new(arena, 1, descent->count, true, &descent->step, error));
    TRY(matrix_new(arena, 1, descent->count, true, &descent->turn, error));
    correlate(descent);
    return TAUT_OK;
}

/* Takes a step, unless it would raise the loss. */
static bool try_step(Descent *descent, double momentum) {
    for (size_t i = 0; i < descent->count; i++) {
        const Coordinate *at = &descent->coordinates[i];
        double ahead = at->gradient.high + momentum * at->turn;
        matrix_set(&descent->step, 0, i, dd(momentum * at->velocity - descent->rate * ahead));
        matrix_set(&descent->turn, 0, i, dd(0));
    }
    matrix_add_cross(&descent->turn, &descent->step, &descent->correlations, 0);
    Dd change = dd(0);
    for (size_t i = 0; i < descent->count; i++) {
        Dd slope = dd_add_product(matrix_get(&descent->turn, 0, i), dd(2),
                                  descent->coordinates[i].gradient);
        change = dd_add_product(change, slope, matrix_get(&descent->step, 0, i));
    }
    if (change.high > 0)
        return false;
    descent->loss = dd_add(descent->loss, change);
    for (size_t i = 0; i < descent->count; i++) {
        Coordinate *at = &descent->coordinates[i];
        at->velocity = descent->step.high[i];
        at->turn = descent->turn.high[i];
        at->position = dd_add(at->position, dd(at->velocity));
        at->gradient = dd_add(at->gradient, matrix_get(&descent->turn, 0, i));
    }
    return true;
}

static void take_coefficients(const Descent *descent, const LinearPredictor *linear) {
    Dd intercept = descent->target.mean;
    for (size_t i = 0; i < descent->count; i++) {
        const Coordinate *at = &descent->coordinates[i];
        Dd slope = dd_divide(dd_multiply(at->position, descent->target.size), at->size);
        linear->coefficients[at->column] = slope;
        intercept = dd_add_product(intercept, slope, dd_negate(at->mean));
    }
    if (linear->layout.intercept)
        linear->coefficients[0] = intercept;
}

static bool has_arrived(const Descent *descent) {
    for (size_t i = 0; i < descent->count; i++)
        if (fabs(descent->coordinates[i].gradient.high) > FLAT)
            return false;
    return true;
}

static double mean_squared_error(const Descent *descent) {
    double weight = gram_weight(descent->fit->gram).high;
    double spread = descent->target.size.high / sqrt(weight) /
                    layout_target_scale(&descent->fit->linear.layout);
    return fmax(descent->loss.high, 0) * spread * spread;
}

static taut_status give_up(const Descent *descent) {
    const Job *job = descent->job;
    const char *names = normal_name_inflated(job->scratch, descent->fit, 1e3);
    return FAIL(job->error, TAUT_BAD_DATA,
                "gradient descent did not converge in %s steps, because %s%s\n"
                "--solver exact, the default, fits this model directly",
                grouped(MOST_STEPS).text,
                names ? "these columns are nearly dependent: " : "the columns are nearly dependent",
                names ? names : "");
}

static taut_status run(Descent *descent, Arena *scratch, Fit *fit, LossHistory *history) {
    enum { STEPS_BETWEEN_REPORTS = 64 };
    const Job *job = descent->job;
    Team team = job_team(job);
    double *losses = NEW_RAW(scratch, double, MOST_STEPS + 1);
    TRY(set_up(descent, scratch));
    size_t steps = 0;
    losses[0] = mean_squared_error(descent);
    for (size_t run_length = 0; !has_arrived(descent); run_length++) {
        if (steps == MOST_STEPS)
            return give_up(descent);
        if (!try_step(descent, (double)run_length / (double)(run_length + 3))) {
            run_length = 0;
            try_step(descent, 0);
        }
        losses[++steps] = mean_squared_error(descent);
        if (steps % STEPS_BETWEEN_REPORTS == 0 && !team_carry_on(&team, 0, 1))
            return team_check(&team, job->error);
    }
    LinearPredictor *linear = &fit->predictor.linear;
    *history = (LossHistory){NEW_COPY(job->scratch, double, losses, steps + 1), steps + 1};
    linear->coefficients = NEW(job->scratch, Dd, linear->layout.count);
    if (linear->coefficients)
        take_coefficients(descent, linear);
    return arena_check(job->scratch, job->error);
}

taut_status descend(Job *job, Fit *fit, LossHistory *history) {
    Arena scratch = {0};
    taut_status status = run(&(Descent){.job = job, .fit = fit->squares}, &scratch, fit, history);
    arena_free(&scratch);
    return status;
}
