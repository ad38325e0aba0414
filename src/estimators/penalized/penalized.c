#include "estimators/penalized/penalized.h"

#include "estimators/penalized/each_level.h"
#include "estimators/penalized/gathering.h"
#include "estimators/penalized/outcome.h"
#include "model/explain.h"
#include "model/metrics.h"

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
    TRY(outcome_publish(job, group->loss, &segments, &tuned, fit));
    fit->predictor.linear.precise = gathering->keep.precise;
    return TAUT_OK;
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
    .fit = fit_group, .infer = infer, .training_errors = training_errors,                          \
    .why_no_intervals = "it has a penalty, whose bias they would leave out",                       \
    .instead_of_intervals = "evaluate measures how far its predictions miss"

const Estimator RIDGE = {.penalty = "ridge", .title = "ridge", .alpha = 0, METHOD};
const Estimator LASSO = {.penalty = "lasso", .title = "lasso", .alpha = 1, METHOD};
const Estimator ELASTIC_NET = {.penalty = "elastic", .title = "elastic net", .alpha = NAN, METHOD};
