#include "scan/errors.h"

#include "design/reported.h"
#include "kernels/kernels.h"

void errors_merge(Errors *total, const Errors *part) {
    if (errors_are_empty(part))
        return;
    bool first = errors_are_empty(total);
    if (first || part->first_key < total->first_key)
        total->first_key = part->first_key;
    if (first || part->last_key > total->last_key)
        total->last_key = part->last_key;
    if (total->unscored == 0)
        total->unseen = part->unseen;
    total->unscored += part->unscored;
    error_sums_add(&total->baseline_of_unscored, part->baseline_of_unscored);
    if (part->rows == 0)
        return;
    moments_merge(&total->target, part->target);
    total->rows += part->rows;
    total->covered += part->covered;
    total->above += part->above;
    total->below += part->below;
    total->target_size += part->target_size;
    error_sums_add(&total->model, part->model);
    error_sums_add(&total->baseline, part->baseline);
}

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const ErrorsRequest *request = opaque;
    bool precise = false;
    for (size_t t = 0; t < request->count; t++)
        precise |= request->trials[t].linear.precise;
    return (PassNeeds){.precise = precise};
}

static taut_status start(const PassContext *context, void *opaque) {
    ErrorsState *state = opaque;
    size_t count = ((const ErrorsRequest *)context->request)->count;
    state->trials = arena_zeroed(context->arena, count, sizeof *state->trials);
    return arena_check(context->arena, context->error);
}

Errors errors_of(const Misses *misses) {
    const AlgebraKernels *algebra = kernels()->algebra;
    Errors errors = {.model =
                         algebra->error_sums(misses->model, 0, misses->weights, misses->count)};
    if (errors.model.weight == 0)
        return errors;
    errors.rows = misses->weighted ? 0 : (int64_t)errors.model.weight;
    for (size_t row = 0; misses->weighted && row < misses->count; row++)
        errors.rows += misses->weights[row] != 0;
    if (misses->baseline) {
        errors.baseline = algebra->error_sums(misses->baseline, 0, misses->weights, misses->count);
        errors.target_size =
            algebra->error_sums(misses->targets, 0, misses->weights, misses->count).absolute;
        errors.target = moments_of_weighted(misses->deviations, misses->weights, misses->count);
        Sides sides = kernels()->summary->sides(misses->model, misses->targets, misses->centre,
                                                misses->weights, misses->count);
        errors.above = (int64_t)sides.above;
        errors.below = (int64_t)sides.below;
    }
    if (misses->keys) {
        Spread keys = kernels()->summary->spread(misses->keys, 0, misses->weights, misses->count);
        errors.first_key = keys.least;
        errors.last_key = keys.greatest;
    }
    return errors;
}

Misses misses_part(const Misses *all, size_t from, size_t to) {
    Misses part = *all;
    part.count = to - from;
    part.weights += from;
    part.model += from;
    part.keys = all->keys ? all->keys + from : NULL;
    part.baseline += from;
    part.deviations += from;
    part.targets += from;
    return part;
}

Errors errors_of_row(const Misses *misses, size_t row) {
    double weight = misses->weights[row];
    return (Errors){.rows = 1,
                    .above = misses_above(misses, row),
                    .below = misses_below(misses, row),
                    .target_size = weight * fabs(misses->targets[row]),
                    .model = error_sums_of_one(weight, misses->model[row]),
                    .baseline = error_sums_of_one(weight, misses->baseline[row]),
                    .target = {weight, misses->deviations[row], 0}};
}

Errors errors_of_unscored_row(Obstacle reason, double key, double weight, double baseline) {
    return (Errors){.unscored = 1,
                    .unseen = reason,
                    .baseline_of_unscored = error_sums_of_one(weight, baseline),
                    .first_key = key,
                    .last_key = key};
}

static void add_trial(const Design *design, const Trial *trial, const Rows *rows,
                      Errors totals[ROLE_COUNT]) {
    double residuals[BATCH_ROWS];
    double deviations[BATCH_ROWS];
    double weights[BATCH_ROWS];
    double room[BATCH_ROWS];
    linear_residuals(&trial->linear, design, rows, residuals);
    residuals_to_reported(&trial->linear, rows, residuals);
    reported_deviations(&trial->linear, rows, trial->baseline, deviations);
    const double *targets = reported_targets(&trial->linear, rows, room);
    bool all_scored = kernels()->algebra->all_finite(residuals, rows->count);
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (subset_is_empty(trial->rows[role]))
            continue;
        each_weigh_fitted(role == ROLE_TRAIN ? trial->linear.each : NULL, rows, trial->rows[role],
                          weights);
        for (size_t row = 0; !all_scored && row < rows->count; row++) {
            if (!isnan(residuals[row]) || weights[row] == 0)
                continue;
            Errors unscored =
                errors_of_unscored_row(linear_unseen(&trial->linear, design, rows, row),
                                       rows->keys[row], weights[row], deviations[row]);
            errors_merge(&totals[role], &unscored);
            weights[row] = 0;
        }
        Errors errors = errors_of(&(Misses){.count = rows->count,
                                            .weights = weights,
                                            .weighted = rows->weights.high != NULL,
                                            .model = residuals,
                                            .baseline = deviations,
                                            .deviations = deviations,
                                            .targets = targets,
                                            .centre = reported_centre(&trial->linear),
                                            .keys = ordered_keys(design, rows->keys)});
        errors_merge(&totals[role], &errors);
    }
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const ErrorsRequest *request = context->request;
    for (size_t t = 0; t < request->count; t++)
        add_trial(context->design, &request->trials[t], rows + (request->view_for_each ? t : 0),
                  ((ErrorsState *)state)->trials[t]);
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    const ErrorsRequest *request = context->request;
    for (size_t t = 0; t < request->count; t++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            errors_merge(&((ErrorsState *)total)->trials[t][role],
                         &((const ErrorsState *)part)->trials[t][role]);
    return TAUT_OK;
}

void errors_request_transfer(Wire *wire, void *opaque) {
    ErrorsRequest *request = opaque;
    WIRE(wire, request->count);
    WIRE(wire, request->view_for_each);
    if (!WIRE_NEW(wire, request->trials, request->count))
        return;
    for (size_t t = 0; t < request->count; t++) {
        linear_transfer(wire, &request->trials[t].linear);
        WIRE(wire, request->trials[t].baseline);
        WIRE(wire, request->trials[t].rows);
    }
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    WIRE_ARRAY(wire, ((ErrorsState *)state)->trials,
               ((const ErrorsRequest *)context->request)->count);
}

const PassKind errors_pass = {
    .name = "errors",
    .request_size = sizeof(ErrorsRequest),
    .state_size = sizeof(ErrorsState),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = errors_request_transfer,
    .transfer_state = transfer_state,
};

taut_status errors_scan(Executor *executor, View view, const ErrorsRequest *request,
                        ErrorsState *state) {
    Pass pass = {.kind = &errors_pass, .request = request, .view = view};
    TRY(executor_run_pass(executor, &pass, executor->arena));
    *state = *(ErrorsState *)pass.state;
    return TAUT_OK;
}
