#include "checks/profile.h"

#include "kernels/kernels.h"
#include "table/date.h"

static taut_status start(const PassContext *context, void *state) {
    Profile *profile = state;
    profile->values = NEW(context->arena, ValueProfile, context->design->value_count);
    profile->groupings = NEW(context->arena, CellCounts, context->design->grouping_count);
    profile->arguments = NEW(context->arena, ValueRange, context->design->program.spline_count);
    TRY(arena_check(context->arena, context->error));
    for (size_t s = 0; s < context->design->program.spline_count; s++)
        profile->arguments[s] = NO_RANGE;
    for (size_t v = 0; v < context->design->value_count; v++)
        profile->values[v] = (ValueProfile){.least = INFINITY, .greatest = -INFINITY};
    return TAUT_OK;
}

static void merge_value(ValueProfile *total, const ValueProfile *part) {
    moments_merge(&total->moments, part->moments);
    total->least = fmin(total->least, part->least);
    total->greatest = fmax(total->greatest, part->greatest);
    total->outside += part->outside;
    total->excess += part->excess;
}

typedef struct {
    size_t count;
    RowIndex rows[BATCH_ROWS];
    double weights[BATCH_ROWS]; /* for each row of the batch: 0 unless it is chosen */
    bool outside[BATCH_ROWS];   /* for each chosen row */
} Chosen;

/* Picking a few rows out costs less than passing over the rest. */
static ValueProfile profile_value(const double *column, const Rows *rows, const Chosen *chosen) {
    const SummaryKernels *summary = kernels()->summary;
    double origin = column[chosen->rows[0]];
    double picked[BATCH_ROWS];
    bool few = 3 * chosen->count < rows->count;
    for (size_t i = 0; few && i < chosen->count; i++)
        picked[i] = column[chosen->rows[i]];
    Spread about = few ? summary->spread(picked, origin, NULL, chosen->count)
                       : summary->spread(column, origin, chosen->weights, rows->count);
    ValueProfile profile = {about.least, about.greatest,
                            .moments = moments_of_spread(origin, about)};
    if (rows->weights.high) {
        ErrorSums sums =
            kernels()->algebra->error_sums(column, origin, chosen->weights, rows->count);
        profile.moments = moments_about(origin, sums.weight, sums.sum, sums.squares);
    }
    return profile;
}

static void mark_outside(const double *column, ValueRange range, Chosen *chosen,
                         ValueProfile *profile) {
    for (size_t i = 0; i < chosen->count; i++) {
        double value = column[chosen->rows[i]];
        double excess = value < range.least      ? range.least - value
                        : value > range.greatest ? value - range.greatest
                                                 : 0;
        chosen->outside[i] |= excess > 0;
        profile->outside += excess > 0;
        profile->excess += excess * excess;
    }
}

static void widen(ValueRange *range, double least, double greatest) {
    *range = (ValueRange){fmin(range->least, least), fmax(range->greatest, greatest)};
}

static void profile_arguments(const Rows *rows, const Chosen *chosen, ValueRange *ranges) {
    const Program *program = &rows->design->program;
    for (size_t s = 0; s < program->spline_count; s++) {
        const double *x = rows->machine->slots[program->splines[s].argument.slot].high;
        for (size_t i = 0; i < chosen->count; i++)
            widen(&ranges[s], x[chosen->rows[i]], x[chosen->rows[i]]);
    }
}

static void sample_months(const Rows *rows, size_t stride, Moments months[MONTH_COUNT]) {
    const double *targets = rows->values[rows->design->dense_count].high;
    for (size_t row = 0; stride > 0 && row < rows->count; row += stride)
        if (!isnan(rows->keys[row]))
            moments_merge(&months[date_to_civil(rows->keys[row]).month - 1],
                          (Moments){1, targets[row], 0});
}

static taut_status count_cells(const PassContext *context, Profile *profile, const Rows *rows,
                               const Chosen *chosen) {
    for (size_t g = 0; g < context->design->grouping_count; g++) {
        CellCounts *counts = &profile->groupings[g];
        size_t known = levels_count(context->design->groupings[g].cells);
        if (!RESERVE(context->arena, counts->rows, counts->count, known))
            return FAIL_MEMORY(context->error);
        for (size_t i = 0, count = chosen->count; i < count; i++)
            counts->rows[rows->cells[g][chosen->rows[i]]]++;
    }
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const ProfileRequest *request = context->request;
    Profile *profile = state;
    sample_months(rows, request->month_stride, profile->months);
    Chosen chosen;
    chosen.count = rows_select(rows, request->rows, chosen.rows);
    if (chosen.count == 0)
        return TAUT_OK;
    rows_weigh(rows, request->rows, chosen.weights);
    memset(chosen.outside, 0, sizeof chosen.outside);
    for (size_t v = 0; v < request->value_count; v++) {
        if (!request->watched[v])
            continue;
        const double *column = rows->values[v].high;
        ValueProfile part = profile_value(column, rows, &chosen);
        ValueRange range = request->ranges[v];
        if (part.least < range.least || part.greatest > range.greatest)
            mark_outside(column, range, &chosen, &part);
        merge_value(&profile->values[v], &part);
    }
    for (size_t i = 0; i < chosen.count; i++)
        profile->outside += chosen.outside[i];
    profile_arguments(rows, &chosen, profile->arguments);
    profile->rows += (int64_t)chosen.count;
    return count_cells(context, profile, rows, &chosen);
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    Profile *total = opaque_total;
    const Profile *part = opaque_part;
    for (size_t month = 0; month < MONTH_COUNT; month++)
        moments_merge(&total->months[month], part->months[month]);
    if (part->rows == 0)
        return TAUT_OK;
    for (size_t v = 0; v < context->design->value_count; v++)
        merge_value(&total->values[v], &part->values[v]);
    for (size_t s = 0; s < context->design->program.spline_count; s++)
        widen(&total->arguments[s], part->arguments[s].least, part->arguments[s].greatest);
    for (size_t g = 0; g < context->design->grouping_count; g++) {
        CellCounts *counts = &total->groupings[g];
        if (!RESERVE(context->arena, counts->rows, counts->count, part->groupings[g].count))
            return FAIL_MEMORY(context->error);
        for (size_t cell = 0; cell < part->groupings[g].count; cell++)
            counts->rows[cell] += part->groupings[g].rows[cell];
    }
    total->rows += part->rows;
    total->outside += part->outside;
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    ProfileRequest *request = opaque;
    WIRE(wire, request->rows);
    WIRE(wire, request->value_count);
    WIRE_ARRAY(wire, request->watched, request->value_count);
    WIRE_ARRAY(wire, request->ranges, request->value_count);
    WIRE(wire, request->month_stride);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    Profile *profile = state;
    WIRE(wire, profile->rows);
    WIRE(wire, profile->outside);
    WIRE(wire, profile->months);
    WIRE_ARRAY(wire, profile->values, context->design->value_count);
    WIRE_ARRAY(wire, profile->arguments, context->design->program.spline_count);
    if (!WIRE_NEW(wire, profile->groupings, context->design->grouping_count))
        return;
    for (size_t g = 0; g < context->design->grouping_count; g++) {
        WIRE(wire, profile->groupings[g].count);
        WIRE_ARRAY(wire, profile->groupings[g].rows, profile->groupings[g].count);
    }
}

const PassKind profile_pass = {
    .name = "profile",
    .request_size = sizeof(ProfileRequest),
    .state_size = sizeof(Profile),
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
