#include "estimators/penalized/tuning.h"

#include "kernels/kernels.h"
#include "numeric/moments.h"

#include <float.h>

typedef struct {
    const Segments *segments;
    Penalty penalty;
    Tuned *tuned;
    size_t step_count;
    double lambdas[PATH_STEPS];
    Strength strengths[PATH_STEPS];

    /* The folds that have both kinds of row, and their test rows' weight and squared errors */
    SegmentSet train[TUNING_FOLDS], test[TUNING_FOLDS];
    double weights[TUNING_FOLDS];
    double (*squares)[PATH_STEPS];
} Tuning;

static const SegmentSet ALL_SEGMENTS = UINT32_MAX;

static double target_scale(const Tuning *tuning) {
    return layout_target_scale(&tuning->segments->layout);
}

/* ---- The strengths to try ------------------------------------------------------------------- */

/* The least lambda at which every coefficient is 0, for a penalty with a lasso. */
static double zeroing_lambda(const Tuning *tuning) {
    const TrainingSet *training = &tuning->tuned->training;
    double most = 0;
    for (size_t j = 0; j < training->count; j++)
        most = fmax(most, fabs(training->covariances[j]));
    return most > 0 ? most / target_scale(tuning) / tuning->penalty.alpha : 1;
}

static void fall_between(Tuning *tuning, double first, double last, size_t count) {
    for (size_t step = 0; step < count; step++) {
        double share = count > 1 ? (double)step / (double)(count - 1) : 1;
        double lambda = share < 1 ? first * pow(last / first, share) : last;
        double alpha = tuning->penalty.alpha;
        tuning->lambdas[step] = lambda;
        tuning->strengths[step] =
            (Strength){lambda * alpha * target_scale(tuning), lambda * (1 - alpha)};
    }
    tuning->step_count = count;
}

/* A lasso's strength is in the target's units, but a ridge's has none: it is set against the
 * columns' variance, which is 1. So no ridge zeroes everything, and with a target in thousands the
 * ridge of an elastic penalty would still be crushing at the usual end of the path. Ridge goes on
 * until it spares even a level of one row. */
static void span_path(Tuning *tuning) {
    const TrainingSet *training = &tuning->tuned->training;
    double rows = (double)tuning->segments->rows;
    double columns_per_row = (double)training->usable_count / rows;
    double alpha = tuning->penalty.alpha;
    bool wide = columns_per_row > 1;
    double first = alpha > 0 ? zeroing_lambda(tuning) : 1e3 * fmax(columns_per_row, 1);
    double last = first * (alpha == 0 ? 1e-8 : wide ? 1e-2 : 1e-4);
    double weakest_ridge = wide ? 0.1 : 0.1 / rows;
    if (last * (1 - alpha) > weakest_ridge)
        last = weakest_ridge / (1 - alpha);
    fall_between(tuning, first, last, PATH_STEPS);
}

/* A given lasso is reached by halves, so that few columns enter only to leave again. */
static void approach_given(Tuning *tuning) {
    enum { MOST_HALVINGS = 24 };
    double lambda = tuning->penalty.lambda;
    double first = tuning->penalty.alpha > 0 ? zeroing_lambda(tuning) : 0;
    double halvings = lambda > 0 && first > lambda ? fmin(log2(first / lambda), MOST_HALVINGS) : 0;
    fall_between(tuning, first, lambda, 1 + (size_t)ceil(halvings));
}

/* ---- Fitting the folds ---------------------------------------------------------------------- */

static double weight_of(const Segments *segments, SegmentSet set) {
    double weight = 0;
    for (size_t s = 0; s < segments_count(segments); s++)
        weight += set_has(set, s) ? segments->items[s].weight : 0;
    return weight;
}

static size_t list_folds(Tuning *tuning) {
    const Segments *segments = tuning->segments;
    size_t count = 0;
    for (size_t f = 0; f < segments->folds.count; f++) {
        tuning->train[count] = segments->folds.train[f];
        tuning->test[count] = segments->folds.test[f];
        tuning->weights[count] = weight_of(segments, tuning->test[count]);
        count += tuning->weights[count] > 0 && weight_of(segments, tuning->train[count]) > 0;
    }
    return count;
}

static taut_status solve_path(const Tuning *tuning, const TrainingSet *training,
                              Matrix coefficients, Workspace *space) {
    Path path = {training, tuning->strengths, coefficients};
    /* A ridge that is lost in rounding does not make dependent columns independent. */
    bool is_ridge =
        tuning->penalty.alpha == 0 && tuning->lambdas[tuning->step_count - 1] > 100 * DBL_EPSILON;
    return is_ridge ? path_by_lanczos(&path, space) : path_by_active_sets(&path, space);
}

/* For each row b of `path`, a vector whose product with b is b'Cb. C is symmetric, so the blocks
 * below its diagonal can stand for those above. */
static void multiply_by_half(const Matrix *path, const Matrix *symmetric, const Matrix *out) {
    enum { BLOCK = 96 };
    for (size_t first = 0; first < symmetric->rows; first += BLOCK) {
        size_t size = size_min(BLOCK, symmetric->rows - first);
        Matrix part = matrix_part(out, 0, first, out->rows, size);
        Matrix earlier = matrix_part(path, 0, 0, path->rows, first);
        Matrix own = matrix_part(path, 0, first, path->rows, size);
        Matrix below = matrix_part(symmetric, first, 0, size, first);
        Matrix diagonal = matrix_part(symmetric, first, first, size, size);
        matrix_add_cross(&part, &earlier, &below, 0);
        if (first > 0)
            matrix_add(&part, &part);
        matrix_add_cross(&part, &own, &diagonal, 0);
    }
}

/* A segment's squared errors at each step: those of its deviations, and that of its means. */
static taut_status add_squared_errors(const Segment *segment, bool wide, const Matrix *path,
                                      double *squares, Workspace *space) {
    Matrix deviations = segment->deviations;
    Matrix products;
    if (wide)
        TRY(matrix_transpose(&space->arena, &segment->deviations, &deviations, &space->error));
    TRY(matrix_new(&space->arena, path->rows, deviations.rows, false, &products, &space->error));
    if (wide)
        matrix_add_cross(&products, path, &deviations, 0);
    else
        multiply_by_half(path, &deviations, &products);
    for (size_t step = 0; step < path->rows; step++) {
        const double *coefficients = matrix_row(path, step).high;
        const double *product = matrix_row(&products, step).high;
        double bias = vector_dot(coefficients, segment->means, path->columns);
        squares[step] +=
            fmax(vector_dot(product, wide ? product : coefficients, products.columns), 0) +
            segment->weight * bias * bias;
    }
    return TAUT_OK;
}

static taut_status try_fold(const Tuning *tuning, size_t fold, Workspace *space) {
    const Segments *segments = tuning->segments;
    TrainingSet training;
    Matrix path;
    TRY(training_build(&space->arena, segments, tuning->train[fold], &tuning->tuned->training,
                       &training, &space->error));
    TRY(matrix_new_raw(&space->arena, tuning->step_count, segments_width(segments), false, &path,
                       &space->error));
    TRY(solve_path(tuning, &training, path, space));
    for (size_t step = 0; step < path.rows; step++)
        training_to_working(&training, matrix_row(&path, step).high);
    for (size_t s = 0; s < segments_count(segments); s++)
        if (set_has(tuning->test[fold], s) && segments->items[s].weight > 0)
            TRY(add_squared_errors(&segments->items[s], segments->wide, &path,
                                   tuning->squares[fold], space));
    return TAUT_OK;
}

/* The path of all the rows comes first. Then the longest training sets of a backtest. */
static taut_status run_task(const void *context, size_t task, Workspace *space) {
    const Tuning *tuning = context;
    const Tuned *tuned = tuning->tuned;
    return task == 0 ? solve_path(tuning, &tuned->training, tuned->path, space)
                     : try_fold(tuning, tuned->fold_count - task, space);
}

/* ---- Choosing ------------------------------------------------------------------------------- */

static size_t count_nonzero(const Matrix *path, size_t step) {
    size_t count = 0;
    for (size_t j = 0; j + 1 < path->columns; j++)
        count += matrix_get(path, step, j).high != 0;
    return count;
}

/* The standard error is from the spread of the folds' mean squared errors. */
static taut_penalty_step judge_step(const Tuning *tuning, size_t step) {
    size_t folds = tuning->tuned->fold_count;
    Moments errors = {0};
    for (size_t f = 0; f < folds; f++)
        moments_merge(&errors, (Moments){tuning->weights[f],
                                         tuning->squares[f][step] / tuning->weights[f], 0});
    double rmse = sqrt(errors.mean);
    double variance = folds > 1 ? errors.squares / errors.weight / (double)(folds - 1) : 0;
    return (taut_penalty_step){
        .lambda = tuning->lambdas[step],
        .nonzero = count_nonzero(&tuning->tuned->path, step),
        .rmse = rmse / target_scale(tuning),
        .rmse_se = (rmse > 0 ? sqrt(variance) / (2 * rmse) : 0) / target_scale(tuning),
    };
}

/* Of steps that differ only by rounding, the strongest is the best. */
static size_t choose_step(const Tuning *tuning) {
    const double rounding = 1e-12;
    taut_penalty_step *steps = tuning->tuned->steps;
    size_t best = 0;
    for (size_t step = 0; step < tuning->step_count; step++) {
        steps[step] = judge_step(tuning, step);
        best = steps[step].rmse < steps[best].rmse * (1 - rounding) ? step : best;
    }
    for (size_t step = 0; tuning->penalty.rule == LAMBDA_ONE_SE && step < best; step++)
        if (steps[step].rmse <= steps[best].rmse + steps[best].rmse_se)
            return step;
    return best;
}

/* At the optimum, and only there, the lasso balances the gradient of each coefficient that is not
 * 0, and outweighs that of each that is. */
static bool is_optimal(const TrainingSet *training, Strength strength, const double *coefficients,
                       const double *gradients) {
    double slack = 1e-11 * training_size(training, coefficients);
    for (const uint32_t *j = training->usable; j < training->usable + training->usable_count; j++) {
        double coefficient = coefficients[*j];
        double gradient = gradients[*j] + strength.ridge * coefficient;
        double excess = coefficient != 0 ? fabs(gradient + copysign(strength.lasso, coefficient))
                                         : fabs(gradient) - strength.lasso;
        if (!(excess <= slack * fmax(training->norms[*j], 1)))
            return false;
    }
    return true;
}

static taut_status take_step(Arena *arena, const Tuning *tuning, size_t step, taut_error *error) {
    Tuned *tuned = tuning->tuned;
    const TrainingSet *training = &tuned->training;
    size_t width = training->count + 1;
    double *coefficients = NEW_COPY(arena, double, matrix_row(&tuned->path, step).high, width);
    double *gradients = NEW(arena, double, width);
    TRY(arena_check(arena, error));
    training_multiply(training, coefficients, training_usable(training), gradients);
    training_multiply(training, coefficients, (ColumnList){&(uint32_t){(uint32_t)width - 1}, 1},
                      gradients);
    bool optimal = is_optimal(training, tuning->strengths[step], coefficients, gradients);
    tuned->outcome = optimal ? TUNED_FIT : TUNED_UNSTABLE;
    tuned->step = step;
    tuned->lambda = tuning->lambdas[step];
    tuned->nonzero = count_nonzero(&tuned->path, step);
    tuned->residual_sum = fmax(vector_dot(coefficients, gradients, width), 0) * training->weight;
    training_to_working(training, coefficients);
    tuned->coefficients = coefficients;
    return TAUT_OK;
}

taut_status tune(Arena *arena, const Segments *segments, Penalty penalty, Tuned *tuned,
                 taut_error *error) {
    Tuning tuning = {.segments = segments, .penalty = penalty, .tuned = tuned};
    size_t width = segments_width(segments);
    bool given = penalty.rule == LAMBDA_GIVEN;
    *tuned = (Tuned){.outcome = TUNED_TOO_FEW, .fold_count = list_folds(&tuning)};
    if (!given && tuned->fold_count == 0)
        return TAUT_OK;
    TRY(training_build(arena, segments, ALL_SEGMENTS, NULL, &tuned->training, error));
    tuned->outcome = TUNED_OUT_OF_RANGE;
    if (!kernels()->algebra->all_finite(tuned->training.spreads, width))
        return TAUT_OK;

    (given ? approach_given : span_path)(&tuning);
    tuning.squares = arena_zeroed(arena, tuned->fold_count, sizeof *tuning.squares);
    tuned->steps = given ? NULL : NEW_RAW(arena, taut_penalty_step, PATH_STEPS);
    TRY(arena_check(arena, error));
    TRY(matrix_new_raw(arena, tuning.step_count, width, false, &tuned->path, error));
    size_t tasks = 1 + tuned->fold_count;
    double effort = 10 * (double)(tasks * tuning.step_count) * pow((double)width + 10, 2);
    TRY(team_try(segments->team, (FallibleTasks){run_task, &tuning, tasks, effort}, error));
    return take_step(arena, &tuning, given ? tuning.step_count - 1 : choose_step(&tuning), error);
}
