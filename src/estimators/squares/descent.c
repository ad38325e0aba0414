/* Gradient descent with Nesterov's momentum, on standardised columns.
 *
 * With A the columns' correlations and c their correlations with the target, the loss at b is
 * 1 - 2 c'b + b'A b, and half its gradient is g = A b - c. So a step costs one product with A and
 * no pass over the rows. Momentum is dropped whenever it would raise the loss (O'Donoghue and
 * Candès 2015), so the loss never rises. Sums are in double-double: rounding never stalls the
 * descent. */
#include "estimators/squares/descent.h"

#include "estimators/squares/normal.h"

enum { MOST_STEPS = 20000 };

/* How near the exact coefficients the descent must come, relative to their size. */
static const double TOLERANCE = 1e-12;

typedef struct {
    size_t column; /* of the layout */
    Dd mean, size; /* the root of its sum of squares about that mean */
    Dd position, gradient;
    double velocity, turn; /* the last step, and what it added to the gradient */
} Coordinate;

typedef struct {
    const Job *job;
    Fit *fit;
    size_t count;
    Coordinate *coordinates; /* for each column that is not aliased or the intercept */
    Coordinate target;
    Matrix correlations;
    Matrix step, turn; /* one row each */
    double rate;
    Dd loss;
    Dd *exact, *reached; /* coefficients in the user's units */
} Descent;

/* Without an intercept to take up their means, columns are scaled but not centred. */
static Coordinate standardise(const Fit *fit, size_t column) {
    Coordinate made = {.column = column};
    Dd squares = normal_product(fit, column, column);
    if (fit->linear.layout.intercept) {
        made.mean = dd_divide(normal_product(fit, column, 0), normal_product(fit, 0, 0));
        squares = normal_spread(fit, column);
    }
    made.size = dd_sqrt(squares);
    return made;
}

static Dd correlation(const Fit *fit, const Coordinate *a, const Coordinate *b) {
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
    const Fit *fit = descent->fit;
    const Layout *layout = &fit->linear.layout;
    taut_error *error = descent->job->error;
    descent->coordinates = NEW(arena, Coordinate, layout->count);
    descent->exact = NEW(arena, Dd, layout->count);
    descent->reached = NEW(arena, Dd, layout->count);
    TRY(arena_check(arena, error));
    linear_to_user(&fit->linear, descent->job->design, descent->exact);
    for (size_t j = layout->intercept; j < layout->count; j++)
        if (!fit->squares.aliased[j])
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

static void move_linear(const Descent *descent) {
    LinearPredictor *linear = &descent->fit->linear;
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

/* A coefficient near 0 is measured against the one with which its column alone would match the
 * target in size. */
static bool is_near(const Descent *descent, size_t column, double column_size) {
    double matching = linear_in_user_units(&descent->fit->linear, descent->job->design, column,
                                           dd(descent->target.size.high / column_size))
                          .high;
    double distance = dd_subtract(descent->reached[column], descent->exact[column]).high;
    return fabs(distance) <= TOLERANCE * fmax(fabs(descent->exact[column].high), matching);
}

static bool has_arrived(const Descent *descent) {
    const Fit *fit = descent->fit;
    move_linear(descent);
    if (descent->target.size.high == 0)
        return true;
    linear_to_user(&fit->linear, descent->job->design, descent->reached);
    for (size_t i = 0; i < descent->count; i++)
        if (!is_near(descent, descent->coordinates[i].column, descent->coordinates[i].size.high))
            return false;
    return !fit->linear.layout.intercept ||
           is_near(descent, 0, sqrt(normal_product(fit, 0, 0).high));
}

static double mean_squared_error(const Descent *descent) {
    double weight = gram_weight(descent->fit->gram).high;
    double spread =
        descent->target.size.high / sqrt(weight) / design_target(descent->job->design)->scale;
    return fmax(descent->loss.high, 0) * spread * spread;
}

static taut_status give_up(const Descent *descent) {
    const Job *job = descent->job;
    const char *names = normal_name_inflated(job->arena, descent->fit, 1e3);
    return FAIL(job->error, TAUT_BAD_DATA,
                "gradient descent did not converge in %s steps, because %s%s\n"
                "--solver exact, the default, fits this model directly",
                grouped(MOST_STEPS).text,
                names ? "these columns are nearly dependent: " : "the columns are nearly dependent",
                names ? names : "");
}

static bool is_cancelled(const Job *job, size_t step) {
    enum { STEPS_BETWEEN_REPORTS = 64 };
    const taut_options *options = &job->options;
    return step % STEPS_BETWEEN_REPORTS == 0 && options->progress &&
           !options->progress(options->progress_context, job->executor.scans_run + 1,
                              (double)step / MOST_STEPS);
}

static taut_status run(Descent *descent, Arena *scratch) {
    const Job *job = descent->job;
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
        if (is_cancelled(job, steps))
            return FAIL(job->error, TAUT_CANCELLED, "cancelled");
    }
    descent->fit->descent_losses = NEW_COPY(job->arena, double, losses, steps + 1);
    descent->fit->descent_steps = steps + 1;
    return arena_check(job->arena, job->error);
}

taut_status descend(Job *job, Fit *fit) {
    Arena scratch = {0};
    taut_status status = run(&(Descent){.job = job, .fit = fit}, &scratch);
    arena_free(&scratch);
    return status;
}
