#include "estimators/penalized/penalized.h"

#include "estimators/penalized/each_level.h"
#include "estimators/penalized/gathering.h"
#include "estimators/penalized/tuning.h"
#include "model/explain.h"
#include "model/metrics.h"
#include "model/model.h"
#include "numeric/ranking.h"

/* What a fit keeps for its report. */
typedef struct {
    taut_penalty penalty;
    PenaltyTraces traces;
    double residual_sum;
} Outcome;

static taut_status plan(Job *job, FitGroup *group, Scan *scan) {
    group->work = NEW(job->scratch, Gathering, 1);
    return group->work ? gathering_plan(job, group, group->work, scan) : FAIL_MEMORY(job->error);
}

static taut_status refuse(const Job *job, const Design *design, TunedOutcome outcome) {
    const KeySpec *key = &design->spec.key;
    if (outcome == TUNED_OUT_OF_RANGE)
        return explain_out_of_range(&job->executor, design);
    if (outcome == TUNED_UNSTABLE)
        error_set(
            job->error, TAUT_BAD_DATA,
            "the columns are so nearly dependent that, with so weak a penalty, no optimum can "
            "be proved\nuse a larger --lambda");
    else
        error_set(
            job->error, TAUT_BAD_DATA,
            "the penalty cannot be tuned: the fitted rows have too few %s%s to hold some out\n"
            "give its strength with --lambda%s",
            key->column ? "values of " : "that are complete", key->column ? key->column : "",
            key->column ? ", or use --random" : "");
    return source_locate(job->executor.source, 0, 0, job->error);
}

/* The paths of the columns that matter most at the chosen step, or else at the last. */
static taut_status keep_traces(const Job *job, const Tuned *tuned, const Layout *layout,
                               PenaltyTraces *traces) {
    const Matrix *path = &tuned->path;
    double *weakness = NEW_RAW(job->scratch, double, layout->count);
    uint32_t *order = NEW_RAW(job->scratch, uint32_t, layout->count);
    Ranked *scratch = NEW_RAW(job->scratch, Ranked, layout->count);
    size_t count = size_min(MOST_TRACES, tuned->training.usable_count);
    *traces = (PenaltyTraces){count, NEW_RAW(job->scratch, uint32_t, count),
                              NEW_RAW(job->scratch, double, count * path->rows)};
    TRY(arena_check(job->scratch, job->error));
    for (size_t i = 0; i < tuned->training.usable_count; i++) {
        uint32_t j = tuned->training.usable[i];
        weakness[i] =
            -tuned->training.norms[j] * (fabs(matrix_get(path, tuned->step, j).high) +
                                         1e-6 * fabs(matrix_get(path, path->rows - 1, j).high));
    }
    if (count > 0)
        rank_least(weakness, tuned->training.usable_count, count, order, scratch);
    for (size_t i = 0; i < count; i++) {
        uint32_t j = traces->columns[i] = tuned->training.usable[order[i]];
        for (size_t step = 0; step < path->rows; step++)
            traces->values[i * path->rows + step] = matrix_get(path, step, j).high *
                                                    tuned->training.norms[j] /
                                                    layout_target_scale(layout);
    }
    return TAUT_OK;
}

static taut_status keep_outcome(const Job *job, Loss loss, const Tuned *tuned, Fit *fit) {
    size_t steps = tuned->steps ? tuned->path.rows : 0;
    Outcome outcome = {
        .penalty = {loss.estimator->penalty, loss.penalty.alpha, tuned->lambda, tuned->nonzero,
                    tuned->fold_count, steps,
                    steps ? NEW_COPY(job->scratch, taut_penalty_step, tuned->steps, steps) : NULL},
        .residual_sum = tuned->residual_sum,
    };
    if (steps > 0)
        TRY(keep_traces(job, tuned, &fit->predictor.linear.layout, &outcome.traces));
    fit->work = NEW_COPY(job->scratch, Outcome, &outcome, 1);
    return arena_check(job->scratch, job->error);
}

static taut_status publish(const Job *job, const Segments *segments, const Tuned *tuned, Fit *fit) {
    const TrainingSet *training = &tuned->training;
    const Layout *layout = &segments->layout;
    size_t count = layout->count;
    Dd *coefficients = NEW_RAW(job->scratch, Dd, count);
    *fit = (Fit){
        .rows = fit->rows,
        .predictor = {.linear = {.layout = *layout, .coefficients = coefficients},
                      .baseline =
                          dd_sum(layout->centres[layout->dense_count], training->means[count])},
        .row_count = segments->rows,
        .weight = training->weight,
        .rank = tuned->nonzero + (training->free_column != NO_INDEX),
        .aliased = NEW(job->scratch, bool, count),
        .spreads = NEW_COPY(job->scratch, double, training->spreads, count + 1),
    };
    TRY(arena_check(job->scratch, job->error));
    for (size_t j = 0; j < count; j++)
        coefficients[j] = dd(tuned->coefficients[j]);
    return TAUT_OK;
}

/* `arena` is for this fit alone. */
static taut_status fit_one(Job *job, Gathering *gathering, size_t index, Arena *arena,
                           bool *again) {
    const FitGroup *group = gathering->group;
    Fit *fit = &group->fits[index];
    Team team = job_team(job);
    Segments segments = {.team = &team, .home = job->scratch};
    Tuned tuned;
    TRY(gathering_segments(job, gathering, index, arena, &segments));
    TRY(gathering_improve(job, gathering, &segments.layout, again));
    if (*again)
        return TAUT_OK;
    TRY(tune(arena, &segments, group->loss.penalty, &tuned, job->error));
    if (tuned.outcome != TUNED_FIT)
        return refuse(job, group->design, tuned.outcome);
    TRY(publish(job, &segments, &tuned, fit));
    fit->predictor.linear.precise = gathering->keep.precise;
    return keep_outcome(job, group->loss, &tuned, fit);
}

static taut_status fit_group(Job *job, FitGroup *group) {
    Gathering *gathering = group->work;
    Arena arena = {0};
    taut_status status = TAUT_OK;
    for (size_t index = 0; status == TAUT_OK && index < group->count;) {
        bool again = false;
        arena_reset(&arena);
        status = fit_one(job, gathering, index, &arena, &again);
        index = again ? 0 : index + 1;
    }
    arena_free(&arena);
    group->tally = gathering->pass.tally;
    return status;
}

static taut_status infer(Job *job, const Fit *fit, taut_model *model) {
    const Outcome *outcome = fit->work;
    Wire wire = wire_copying(job->arena);
    model->penalty = outcome->penalty;
    model->traces = outcome->traces;
    WIRE_ARRAY(&wire, model->penalty.path, model->penalty.step_count);
    WIRE_ARRAY(&wire, model->traces.columns, model->traces.count);
    WIRE_ARRAY(&wire, model->traces.values, model->traces.count * model->penalty.step_count);
    return arena_check(job->arena, job->error);
}

/* The residual sum is a difference of sums of the target's size, so a tiny one needs a pass. */
static bool training_errors(const Fit *fit, Loss loss, taut_metrics *metrics) {
    (void)loss;
    const Layout *layout = &fit->predictor.linear.layout;
    double residual_sum = ((const Outcome *)fit->work)->residual_sum;
    double spread = fit->spreads[layout->count];
    double mean = fit->predictor.baseline.high - layout->centres[layout->dense_count];
    if (!(residual_sum > 1e-5 * (spread + fit->weight * mean * mean)))
        return false;
    *metrics = METRICS_UNDEFINED;
    metrics->rows = fit->row_count;
    metrics_set_squared_error(metrics, residual_sum / fit->weight, layout_target_scale(layout));
    if (spread > 0)
        metrics->r2 = layout->intercept && fit->rank == 1 ? 0 : 1 - residual_sum / spread;
    return true;
}

static const StdErrorKind std_errors[] = {{.name = "none"}, {0}};

#define METHOD                                                                                     \
    .name = "squared", .centre = "mean", .measure = &MEASURE_RMSE, .quantile = NAN,                \
    .std_errors = std_errors, .coding = EVERY_LEVEL, .each = &LEVEL_PENALIZED, .plan = plan,       \
    .fit = fit_group, .infer = infer, .training_errors = training_errors

const Estimator RIDGE = {.penalty = "ridge", .title = "ridge", .alpha = 0, METHOD};
const Estimator LASSO = {.penalty = "lasso", .title = "lasso", .alpha = 1, METHOD};
const Estimator ELASTIC_NET = {.penalty = "elastic", .title = "elastic net", .alpha = NAN, METHOD};
