#include "pass/errors.h"

#include "kernels/kernels.h"

static void add_sums(ErrorSums *total, ErrorSums part) {
    total->weight += part.weight;
    total->sum += part.sum;
    total->squares += part.squares;
    total->absolute += part.absolute;
}

/* The spreads combine by the update of Chan, Golub and LeVeque. */
void errors_merge(Errors *total, const Errors *part) {
    if (total->unscored == 0)
        total->unseen = part->unseen;
    total->unscored += part->unscored;
    if (part->rows == 0)
        return;
    bool first = total->rows == 0;
    double share = part->model.weight / (total->model.weight + part->model.weight);
    double step = part->mean - total->mean;
    total->spread += part->spread + step * step * total->model.weight * share;
    total->mean += step * share;
    total->first_key = first ? part->first_key : fmin(total->first_key, part->first_key);
    total->last_key = first ? part->last_key : fmax(total->last_key, part->last_key);
    total->rows += part->rows;
    add_sums(&total->model, part->model);
    add_sums(&total->baseline, part->baseline);
}

bool errors_need_precision(const ErrorsRequest *request) {
    bool precise = false;
    for (size_t t = 0; t < request->count; t++)
        precise |= request->trials[t].plane.precise;
    return precise;
}

static taut_status start(const PassContext *context, void *opaque) {
    ErrorsState *state = opaque;
    size_t count = ((const ErrorsRequest *)context->request)->count;
    state->trials = arena_zeroed(context->arena, count, sizeof *state->trials);
    return arena_check(context->arena, context->error);
}

static void find_key_range(const Rows *rows, const double *weights, Errors *errors) {
    double first = INFINITY;
    double last = -INFINITY;
    for (size_t row = 0; row < rows->count; row++) {
        /* New extremes are rare, so this branch is well predicted where the next is not. */
        if ((rows->keys[row] < first || rows->keys[row] > last) & (weights[row] != 0)) {
            first = rows->keys[row] < first ? rows->keys[row] : first;
            last = rows->keys[row] > last ? rows->keys[row] : last;
        }
    }
    errors->first_key = first;
    errors->last_key = last;
}

typedef struct {
    const Plane *plane;
    double residuals[BATCH_ROWS];
    double deviations[BATCH_ROWS]; /* from the baseline */
    bool all_scored;
} Misses;

static Errors measure(const Design *design, const Rows *rows, Subset subset, const Misses *misses) {
    const AlgebraKernels *algebra = kernels()->algebra;
    Errors errors = {0};
    double weights[BATCH_ROWS];
    rows_weigh(rows, subset, weights);
    for (size_t row = 0; !misses->all_scored && row < rows->count; row++) {
        if (!isnan(misses->residuals[row]) || weights[row] == 0)
            continue;
        if (errors.unscored++ == 0)
            errors.unseen = plane_unseen(misses->plane, design, rows, row);
        weights[row] = 0;
    }
    errors.model = algebra->error_sums(misses->residuals, 0, weights, rows->count);
    if (errors.model.weight == 0)
        return errors;
    errors.rows = rows->weights.high ? 0 : (int64_t)errors.model.weight;
    for (size_t row = 0; rows->weights.high && row < rows->count; row++)
        errors.rows += weights[row] != 0;
    errors.baseline = algebra->error_sums(misses->deviations, 0, weights, rows->count);

    /* About one of its own values, a constant target has a spread of exactly 0. */
    size_t first = 0;
    while (weights[first] == 0)
        first++;
    double origin = misses->deviations[first];
    ErrorSums about = algebra->error_sums(misses->deviations, origin, weights, rows->count);
    errors.mean = origin + about.sum / about.weight;
    errors.spread = about.squares - about.sum * (about.sum / about.weight);
    if (design->spec.key.kind == KEY_TIME || design->spec.key.kind == KEY_ROW)
        find_key_range(rows, weights, &errors);
    return errors;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const ErrorsRequest *request = context->request;
    for (size_t t = 0; t < request->count; t++) {
        const Trial *trial = &request->trials[t];
        Misses misses;
        misses.plane = &trial->plane;
        plane_residuals(&trial->plane, context->design, rows, misses.residuals);
        target_deviations(context->design, rows, trial->baseline, misses.deviations);
        misses.all_scored = kernels()->algebra->all_finite(misses.residuals, rows->count);
        for (Role role = 0; role < ROLE_COUNT; role++) {
            Subset subset = trial->rows[role];
            if (subset.from == subset.to && !subset.outside)
                continue;
            Errors errors = measure(context->design, rows, subset, &misses);
            errors_merge(&((ErrorsState *)state)->trials[t][role], &errors);
        }
    }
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

static void transfer_request(Wire *wire, void *opaque) {
    ErrorsRequest *request = opaque;
    WIRE(wire, request->count);
    if (!WIRE_NEW(wire, request->trials, request->count))
        return;
    for (size_t t = 0; t < request->count; t++) {
        plane_transfer(wire, &request->trials[t].plane);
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
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};

taut_status errors_measure(Executor *executor, const Design *design, Trial *trial,
                           Errors errors[ROLE_COUNT], Tally *tally) {
    Pass pass = {&errors_pass, &(ErrorsRequest){trial, 1}, NULL};
    Scan scan = {
        .design = design, .precise = trial->plane.precise, .passes = &pass, .pass_count = 1};
    TRY(executor_run(executor, &scan, executor->arena));
    memcpy(errors, ((ErrorsState *)pass.state)->trials[0], ROLE_COUNT * sizeof *errors);
    if (tally)
        *tally = scan.tally;
    return TAUT_OK;
}
