/* One pass serves twice. It sums each level's prepared residuals until the levels have their
 * smearing, and then their errors in the column's units. */
#include "model/level_units.h"

#include "design/reported.h"
#include "model/job.h"
#include "model/units.h"

typedef struct {
    int32_t code;
    ErrorSums sums;
    Moments column;
} LevelSums;

/* A part has an item for each run of rows of one level. A total has one for each code. */
typedef struct {
    LevelSums *items;
    size_t count, capacity;
} Runs;

typedef struct {
    Runs *fits;
} State;

static const ErrorsRequest *request_of(const PassContext *context) {
    return context->request;
}

static void level_sums_merge(LevelSums *total, const LevelSums *part) {
    total->code = part->code;
    error_sums_add(&total->sums, part->sums);
    moments_merge(&total->column, part->column);
}

static taut_status add_fit(const PassContext *context, const Trial *trial, const Rows *rows,
                           Runs *runs) {
    const LinearPredictor *linear = &trial->linear;
    double residuals[BATCH_ROWS];
    double room[BATCH_ROWS];
    const double *targets = reported_targets(linear, rows, room);
    linear_residuals(linear, rows->design, rows, residuals);
    if (linear->units.levels)
        residuals_to_reported(linear, rows, residuals);
    else
        residuals_prepare(linear, rows, residuals);
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, trial->rows[ROLE_TRAIN], selected);
    for (const RowIndex *row = selected; row < selected + count; row++) {
        if (isnan(residuals[*row]) || level_outcome(linear->each, rows->each[*row]) != LEVEL_FITTED)
            continue;
        double weight = row_weight(rows, *row);
        LevelSums own = {rows->each[*row], error_sums_of_one(weight, residuals[*row]),
                         (Moments){weight, targets[*row], 0}};
        runs->count += runs->count == 0 || runs->items[runs->count - 1].code != own.code;
        if (!RESERVE(context->arena, runs->items, runs->capacity, runs->count))
            return FAIL_MEMORY(context->error);
        level_sums_merge(&runs->items[runs->count - 1], &own);
    }
    return TAUT_OK;
}

static PassNeeds needs(const Design *design, const void *request) {
    return (PassNeeds){.precise = errors_pass.needs(design, request).precise, .state_grows = true};
}

static taut_status start(const PassContext *context, void *state) {
    ((State *)state)->fits = NEW(context->arena, Runs, request_of(context)->count);
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const ErrorsRequest *request = context->request;
    for (size_t f = 0; f < request->count; f++)
        TRY(add_fit(context, &request->trials[f], &rows[f], &((State *)state)->fits[f]));
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    for (size_t f = 0; f < request_of(context)->count; f++) {
        Runs *total = &((State *)opaque_total)->fits[f];
        const Runs *part = &((const State *)opaque_part)->fits[f];
        total->count = request_of(context)->trials[f].linear.each->count;
        if (!RESERVE(context->arena, total->items, total->capacity, total->count))
            return FAIL_MEMORY(context->error);
        for (size_t i = 0; i < part->count; i++)
            level_sums_merge(&total->items[part->items[i].code], &part->items[i]);
    }
    return TAUT_OK;
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    State *state = opaque;
    if (!WIRE_NEW(wire, state->fits, request_of(context)->count))
        return;
    for (size_t f = 0; f < request_of(context)->count; f++) {
        WIRE(wire, state->fits[f].count);
        WIRE_ARRAY(wire, state->fits[f].items, state->fits[f].count);
    }
}

const PassKind level_sums_pass = {
    .name = "level_sums",
    .request_size = sizeof(ErrorsRequest),
    .state_size = sizeof(State),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = errors_request_transfer,
    .transfer_state = transfer_state,
};

static taut_status find_smearings(Job *job, const FitGroup *group, const Runs *found, Fit *fit) {
    Units *units = &fit->predictor.linear.units;
    units->level_count = fit->predictor.linear.each->count;
    units->levels = NEW(job->scratch, LevelUnits, units->level_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t code = 0; code < units->level_count; code++)
        units->levels[code].smearing = units->smearing;
    for (size_t code = 0; isnan(group->loss.quantile) && code < found->count; code++) {
        ErrorSums sums = found->items[code].sums;
        Moments moments = moments_about(0, sums.weight, sums.sum, sums.squares);
        if (moments.weight > 0)
            units->levels[code].smearing =
                smearing_of(units->undone, moments.mean, moments.squares / moments.weight);
    }
    return TAUT_OK;
}

static taut_status scan_levels(Job *job, const FitGroup *group, Arena *arena, const Runs **found) {
    Pass pass = {.kind = &level_sums_pass};
    TRY(units_plan_pass(job, group, &pass));
    TRY(executor_run_pass(&job->executor, &pass, arena));
    *found = ((const State *)pass.state)->fits;
    return TAUT_OK;
}

/* Only the last fit can become a model, which is what reports its levels' training errors. */
static taut_status learn(Job *job, FitGroup *group, Arena *arena) {
    const Runs *found = NULL;
    TRY(scan_levels(job, group, arena, &found));
    for (size_t f = 0; f < group->count; f++)
        TRY(find_smearings(job, group, &found[f], &group->fits[f]));
    Fit *last = &group->fits[group->count - 1];
    TRY(scan_levels(job, &(FitGroup){group->design, .fits = last, .count = 1}, arena, &found));
    for (size_t code = 0; code < found->count; code++) {
        LevelUnits *level = &last->predictor.linear.units.levels[code];
        level->errors = found->items[code].sums;
        level->spread = found->items[code].column.squares;
    }
    return TAUT_OK;
}

taut_status level_units_learn(Job *job, FitGroup *group) {
    Arena scratch = {0};
    taut_status status = learn(job, group, &scratch);
    arena_free(&scratch);
    return status;
}
