#include "model/units.h"

#include "design/reported.h"
#include "model/job.h"
#include "model/level_units.h"

/* What the pass finds of one fit's training rows. */
typedef struct {
    Moments column, residuals; /* scaled */
    Moments prepared;          /* see smearing_prepare */
} Training;

typedef struct {
    Training *fits;
} State;

static void add_fit(const Trial *trial, const Rows *rows, Training *training) {
    const LinearPredictor *linear = &trial->linear;
    double weights[BATCH_ROWS];
    double residuals[BATCH_ROWS];
    double room[BATCH_ROWS];
    each_weigh_fitted(linear->each, rows, trial->rows[ROLE_TRAIN], weights);
    linear_residuals(linear, rows->design, rows, residuals);
    for (size_t row = 0; row < rows->count; row++)
        weights[row] = isnan(residuals[row]) ? 0 : weights[row];
    const double *targets = reported_targets(linear, rows, room);
    moments_merge(&training->column, moments_of_weighted(targets, weights, rows->count));
    moments_merge(&training->residuals, moments_of_weighted(residuals, weights, rows->count));
    residuals_prepare(linear, rows, residuals);
    moments_merge(&training->prepared, moments_of_weighted(residuals, weights, rows->count));
}

static PassNeeds needs(const Design *design, const void *request) {
    return errors_pass.needs(design, request);
}

static size_t fit_count(const PassContext *context) {
    return ((const ErrorsRequest *)context->request)->count;
}

static taut_status start(const PassContext *context, void *state) {
    ((State *)state)->fits = NEW(context->arena, Training, fit_count(context));
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const ErrorsRequest *request = context->request;
    for (size_t f = 0; f < request->count; f++)
        add_fit(&request->trials[f], &rows[f], &((State *)state)->fits[f]);
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    State *total = opaque_total;
    const State *part = opaque_part;
    for (size_t f = 0; f < fit_count(context); f++) {
        moments_merge(&total->fits[f].column, part->fits[f].column);
        moments_merge(&total->fits[f].residuals, part->fits[f].residuals);
        moments_merge(&total->fits[f].prepared, part->fits[f].prepared);
    }
    return TAUT_OK;
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    WIRE_ARRAY(wire, ((State *)state)->fits, fit_count(context));
}

const PassKind smearing_pass = {
    .name = "smearing",
    .request_size = sizeof(ErrorsRequest),
    .state_size = sizeof(State),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = errors_request_transfer,
    .transfer_state = transfer_state,
};

/* ---- Giving fits their units ---------------------------------------------------------------- */

taut_status units_plan_pass(const Job *job, const FitGroup *group, Pass *pass) {
    ErrorsRequest request = {NEW(job->scratch, Trial, group->count), group->count, true};
    View *views = NEW(job->scratch, View, group->count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t f = 0; f < group->count; f++) {
        const LinearPredictor *linear = &group->fits[f].predictor.linear;
        request.trials[f] = (Trial){.linear = *linear, .rows = {group->fits[f].rows}};
        views[f] = layout_view(&linear->layout, group->design);
    }
    *pass = (Pass){pass->kind, NEW_COPY(job->scratch, ErrorsRequest, &request, 1), views[0],
                   .more_views = views + 1, .more_view_count = group->count - 1};
    return arena_check(job->scratch, job->error);
}

static taut_status plan_group(const Job *job, FitGroup *group, Pass *pass) {
    Transform transform = design_left_side(group->design).transform;
    if (transform == TRANSFORM_OTHER)
        return FAIL(job->error, TAUT_BAD_FORMULA,
                    "--original cannot undo %s\n"
                    "it undoes log(y), log1p(y) or sqrt(y) of one column; log1p(y) is log(y + 1)",
                    design_target(group->design)->label);
    if (transform == TRANSFORM_NONE)
        return TAUT_OK;
    for (size_t f = 0; f < group->count; f++)
        group->fits[f].predictor.linear.units.undone = transform;
    pass->kind = &smearing_pass;
    return units_plan_pass(job, group, pass);
}

static taut_status conclude(const Job *job, const FitGroup *group, const Training *training,
                            Predictor *predictor) {
    Units *units = &predictor->linear.units;
    Moments residuals = training->residuals;
    Moments prepared = training->prepared;
    units->spread = training->column.squares;
    units->left_side_rmse = hypot(residuals.mean, sqrt(residuals.squares / residuals.weight));
    if (isnan(group->loss.quantile)) {
        units->smearing =
            smearing_of(units->undone, prepared.mean, prepared.squares / prepared.weight);
        predictor->baseline = dd(training->column.mean);
    } else {
        double quantile = predictor->baseline.high / predictor_scale(predictor);
        transform_undo(units->undone, &quantile, 1);
        predictor->baseline = dd(quantile * predictor_scale(predictor));
    }
    double size = fabs(training->column.mean);
    bool squares_vanish = size > 0 && size < 0x1p-450;
    if (isfinite(units->spread + units->smearing.shift + units->smearing.lift) && !squares_vanish)
        return TAUT_OK;
    return FAIL(job->error, TAUT_BAD_DATA,
                "in the units of %s, squared errors are beyond the range of a double\n"
                "change the units of that column, or leave out --original",
                design_left_side(group->design).column);
}

taut_status units_learn(Job *job, FitGroup *groups, size_t count) {
    if (!job->options.original)
        return TAUT_OK;
    Pass *passes = NEW(job->scratch, Pass, count);
    TRY(arena_check(job->scratch, job->error));
    Scan scan = {0};
    for (size_t g = 0; g < count; g++) {
        TRY(plan_group(job, &groups[g], &passes[g]));
        if (passes[g].kind)
            scan_add(&scan, &passes[g]);
    }
    if (scan.first)
        TRY(executor_run(&job->executor, &scan, job->scratch));
    for (size_t g = 0; g < count; g++) {
        const State *state = passes[g].state;
        for (size_t f = 0; state && f < groups[g].count; f++)
            TRY(conclude(job, &groups[g], &state->fits[f], &groups[g].fits[f].predictor));
        if (state && groups[g].design->each.count > 0)
            TRY(level_units_learn(job, &groups[g]));
    }
    return TAUT_OK;
}

taut_status units_reconcile(Job *job, const Design *first, const Design *second) {
    const char *labels[] = {design_target(first)->label, design_target(second)->label};
    if (strcmp(labels[0], labels[1]) == 0)
        return TAUT_OK;
    const char *columns[] = {design_left_side(first).column, design_left_side(second).column};
    if (!columns[0] || !columns[1] || strcmp(columns[0], columns[1]) != 0)
        return FAIL(job->error, TAUT_BAD_FORMULA,
                    "the formulas predict different things: %s and %s\n"
                    "errors can be compared only with the same left side in each, or with y, "
                    "log(y), log1p(y) or sqrt(y) of one column",
                    labels[0], labels[1]);
    job->options.original = true;
    return TAUT_OK;
}

void units_note_transformed(const Job *job, const Design *design, const Units *units) {
    LeftSide side = design_left_side(design);
    if (units->undone || !transform_can_be_undone(side.transform))
        return;
    notes_add(job->notes, NOTE_TRANSFORMED,
              "These predictions are %s: they are of %s, not of %s. To predict %s itself, fit the "
              "model with --original.",
              side.transform == TRANSFORM_SQRT ? "square roots" : "logarithms",
              design_target(design)->label, side.column, side.column);
}
