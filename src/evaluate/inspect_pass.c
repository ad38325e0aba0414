#include "evaluate/inspect_pass.h"

#include "evaluate/bounds.h"

#include <float.h>

/* ---- Moments -------------------------------------------------------------------------------- */

/* The pairwise update of Chan, Golub and LeVeque. */
static void moments_merge(PairMoments *total, const PairMoments *part) {
    if (part->count == 0)
        return;
    long double share = (long double)part->count / (long double)(total->count + part->count);
    long double weight = share * (long double)total->count;
    long double step_x = part->mean_x - total->mean_x;
    long double step_y = part->mean_y - total->mean_y;
    total->count += part->count;
    total->mean_x += share * step_x;
    total->mean_y += share * step_y;
    total->xx += part->xx + weight * step_x * step_x;
    total->xy += part->xy + weight * step_x * step_y;
    total->yy += part->yy + weight * step_y * step_y;
}

/* One batch of a column, with NaN for each cell that is not a finite number. */
typedef struct {
    const double *values;
    double scale; /* a power of two that brings them near 1, where their squares are safe */
} Run;

/* Sums are taken about the first pair, so that an offset in the data costs no digits. */
static PairMoments moments_of(Run x, Run y, size_t rows) {
    size_t first = 0;
    while (first < rows && isunordered(x.values[first], y.values[first]))
        first++;
    if (first == rows)
        return (PairMoments){0};
    double origin_x = x.values[first] * x.scale;
    double origin_y = y.values[first] * y.scale;
    struct {
        double x, y, xx, yy, xy;
    } sum = {0};
    int64_t count = 0;
    for (size_t i = first; i < rows; i++) {
        if (isunordered(x.values[i], y.values[i]))
            continue;
        double dx = x.values[i] * x.scale - origin_x;
        double dy = y.values[i] * y.scale - origin_y;
        sum.x += dx;
        sum.y += dy;
        sum.xx += dx * dx;
        sum.yy += dy * dy;
        sum.xy += dx * dy;
        count++;
    }
    long double step_x = sum.x / (long double)count;
    long double step_y = sum.y / (long double)count;
    return (PairMoments){count,
                         (origin_x + step_x) / x.scale,
                         (origin_y + step_y) / y.scale,
                         (sum.xx - sum.x * step_x) / x.scale / x.scale,
                         (sum.xy - sum.x * step_y) / x.scale / y.scale,
                         (sum.yy - sum.y * step_y) / y.scale / y.scale};
}

/* ---- Columns -------------------------------------------------------------------------------- */

static double count_stray(ColumnTally *tally, Text cell) {
    if (tally->strays++ == 0)
        print_to(tally->first_stray, STRAY_CAPACITY, "%.*s",
                 TEXT_ARGS(text_clip(cell, STRAY_CAPACITY - 1)));
    return NAN;
}

static double number_of_label(ColumnTally *tally, Text label) {
    Dd number = {NAN, 0};
    if (label.length > 0 && !decimal_read(label, &number))
        return count_stray(tally, label);
    return isinf(number.high) ? count_stray(tally, label) : number.high;
}

/* `scratch` has room for a batch, and the run may point into it. */
static Run add_numbers(ColumnTally *tally, const Want *want, const Column *column, size_t rows,
                       double *scratch) {
    int64_t earlier_strays = tally->strays;
    const double *values = column->numbers.high;
    if (want->form == FORM_LABELS) {
        for (size_t i = 0; i < rows; i++)
            scratch[i] = number_of_label(tally, column->texts[i]);
        values = scratch;
    }
    Bounds bounds = bounds_of(values, rows);
    if (bounds.least < -DBL_MAX || bounds.greatest > DBL_MAX) {
        for (size_t i = 0; i < rows; i++)
            scratch[i] = isinf(values[i]) ? count_stray(tally, text_of("Inf")) : values[i];
        values = scratch;
        bounds = bounds_of(values, rows);
    }
    tally->least = fmin(tally->least, bounds.least);
    tally->greatest = fmax(tally->greatest, bounds.greatest);

    double size = fmax(fmax(-bounds.least, bounds.greatest), DBL_MIN);
    Run run = {values, ldexp(1, -ilogb(size))};
    PairMoments moments = moments_of(run, run, rows);
    moments_merge(&tally->alone, &moments);
    tally->missing += (int64_t)rows - moments.count - (tally->strays - earlier_strays);
    return run;
}

static bool add_codes(ColumnTally *tally, const int32_t *codes, size_t rows, Arena *arena) {
    for (size_t i = 0; i < rows; i++) {
        if (codes[i] == LEVEL_MISSING)
            tally->missing++;
        else if (RESERVE(arena, tally->level_rows, tally->level_capacity, (size_t)codes[i] + 1))
            tally->level_rows[codes[i]]++;
        else
            return false;
    }
    return true;
}

static bool holds_numbers(const Want *want) {
    return want->form == FORM_NUMBERS || (want->form == FORM_LABELS && want->type == COLUMN_NUMBER);
}

/* ---- The pass ------------------------------------------------------------------------------- */

static taut_status start(const PassContext *context, void *state) {
    const InspectRequest *request = context->request;
    ColumnTally *columns = NEW(context->arena, ColumnTally, request->wants.count);
    if (!columns)
        return FAIL_MEMORY(context->error);
    for (size_t i = 0; i < request->wants.count; i++)
        columns[i] = (ColumnTally){.least = INFINITY, .greatest = -INFINITY};
    ((InspectState *)state)->columns = columns;
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const InspectRequest *request = context->request;
    const Want *wants = request->wants.items;
    const Column *columns = rows->batch->columns;
    ColumnTally *tallies = ((InspectState *)state)->columns;
    double scratch[BATCH_ROWS];
    double target_scratch[BATCH_ROWS];

    Run target = {0};
    int first = request->target;
    if (first != NO_INDEX && holds_numbers(&wants[first]))
        target = add_numbers(&tallies[first], &wants[first], &columns[first], rows->count,
                             target_scratch);
    for (size_t i = 0; i < request->wants.count; i++) {
        if (wants[i].form == FORM_CODES) {
            if (!add_codes(&tallies[i], columns[i].codes, rows->count, context->arena))
                return FAIL_MEMORY(context->error);
        } else if (!holds_numbers(&wants[i])) {
            for (size_t row = 0; row < rows->count; row++)
                tallies[i].missing += columns[i].texts[row].length == 0;
        } else if ((int)i != first) {
            Run run = add_numbers(&tallies[i], &wants[i], &columns[i], rows->count, scratch);
            PairMoments paired =
                target.values ? moments_of(run, target, rows->count) : (PairMoments){0};
            moments_merge(&tallies[i].with_target, &paired);
        }
    }
    return TAUT_OK;
}

static bool merge_column(ColumnTally *total, const ColumnTally *part, Arena *arena) {
    if (total->strays == 0)
        memcpy(total->first_stray, part->first_stray, STRAY_CAPACITY);
    total->strays += part->strays;
    total->missing += part->missing;
    total->least = fmin(total->least, part->least);
    total->greatest = fmax(total->greatest, part->greatest);
    moments_merge(&total->alone, &part->alone);
    moments_merge(&total->with_target, &part->with_target);
    if (!RESERVE(arena, total->level_rows, total->level_capacity, part->level_capacity))
        return false;
    for (size_t code = 0; code < part->level_capacity; code++)
        total->level_rows[code] += part->level_rows[code];
    return true;
}

static taut_status merge(const PassContext *context, void *total, const void *part) {
    const InspectRequest *request = context->request;
    for (size_t i = 0; i < request->wants.count; i++)
        if (!merge_column(&((InspectState *)total)->columns[i],
                          &((const InspectState *)part)->columns[i], context->arena))
            return FAIL_MEMORY(context->error);
    return TAUT_OK;
}

const PassKind inspect_pass = {
    .name = "inspect",
    .request_size = sizeof(InspectRequest),
    .state_size = sizeof(InspectState),
    .start = start,
    .add = add,
    .merge = merge,
};
