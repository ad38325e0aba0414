#include "jobs/inspect_pass.h"

#include "kernels/kernels.h"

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
    size_t rows;
    const double *values;
    double scale;            /* a power of two that they have been multiplied by */
    double room[BATCH_ROWS]; /* for values that differ from the batch's own */
} Run;

/* Sums are taken about the first pair, so that an offset in the data costs no digits. */
static PairMoments moments_of(const Run *x, const Run *y) {
    size_t first = 0;
    while (first < x->rows && isunordered(x->values[first], y->values[first]))
        first++;
    if (first == x->rows)
        return (PairMoments){0};
    PairSums sum = kernels()->summary->pair_sums(x->values, x->values[first], y->values,
                                                 y->values[first], x->rows);
    long double step_x = sum.x / (long double)sum.count;
    long double step_y = sum.y / (long double)sum.count;
    return (PairMoments){(int64_t)sum.count,
                         (x->values[first] + step_x) / x->scale,
                         (y->values[first] + step_y) / y->scale,
                         (sum.xx - sum.x * step_x) / x->scale / x->scale,
                         (sum.xy - sum.x * step_y) / x->scale / y->scale,
                         (sum.yy - sum.y * step_y) / y->scale / y->scale};
}

/* Brings values whose squares would leave a double's range near 1. */
static void keep_in_range(Run *run, double largest) {
    if (largest < 0x1p400 && (largest > 0x1p-400 || largest <= 0))
        return;
    run->scale = ldexp(1, -ilogb(fmax(largest, DBL_MIN)));
    for (size_t i = 0; i < run->rows; i++)
        run->room[i] = run->values[i] * run->scale;
    run->values = run->room;
}

/* ---- Columns -------------------------------------------------------------------------------- */

static double count_stray(ColumnTally *tally, Text cell, int64_t line) {
    if (tally->strays.count++ == 0) {
        print_to(tally->strays.first, STRAY_CAPACITY, "%.*s",
                 TEXT_ARGS(text_clip(cell, STRAY_CAPACITY - 1)));
        tally->strays.line = line;
    }
    return NAN;
}

static void read_labels(ColumnTally *tally, const Batch *batch, const Text *labels, Run *run) {
    for (size_t i = 0; i < run->rows; i++) {
        Dd number = {NAN, 0};
        bool stray =
            labels[i].length > 0 && (!decimal_read(labels[i], &number) || isinf(number.high));
        run->room[i] = stray ? count_stray(tally, labels[i], batch_line(batch, i)) : number.high;
    }
    run->values = run->room;
}

static void drop_infinities(ColumnTally *tally, const Batch *batch, Run *run) {
    for (size_t i = 0; i < run->rows; i++) {
        double value = run->values[i];
        Text word = text_of(value > 0 ? "inf" : "-inf");
        run->room[i] = isinf(value) ? count_stray(tally, word, batch_line(batch, i)) : value;
    }
    run->values = run->room;
}

static void add_numbers(ColumnTally *tally, const Batch *batch, const Column *column,
                        ColumnForm form, Run *run) {
    int64_t earlier_strays = tally->strays.count;
    run->rows = batch->rows;
    run->values = column->numbers.high;
    run->scale = 1;
    if (form == FORM_LABELS)
        read_labels(tally, batch, column->texts, run);
    Spread range = kernels()->summary->spread(run->values, 0, NULL, run->rows);
    if (range.least < -DBL_MAX || range.greatest > DBL_MAX) {
        drop_infinities(tally, batch, run);
        range = kernels()->summary->spread(run->values, 0, NULL, run->rows);
    }
    tally->least = fmin(tally->least, range.least);
    tally->greatest = fmax(tally->greatest, range.greatest);
    keep_in_range(run, fmax(-range.least, range.greatest));
    PairMoments moments = moments_of(run, run);
    moments_merge(&tally->alone, &moments);
    tally->missing += (int64_t)run->rows - moments.count - (tally->strays.count - earlier_strays);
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

static bool holds_numbers(const ColumnRequest *request) {
    return request->form == FORM_NUMBERS ||
           (request->form == FORM_LABELS && request->type == COLUMN_NUMBER);
}

/* ---- The pass ------------------------------------------------------------------------------- */

static taut_status start(const PassContext *context, void *state) {
    const InspectRequest *request = context->request;
    ColumnTally *columns = NEW(context->arena, ColumnTally, request->requests.count);
    if (!columns)
        return FAIL_MEMORY(context->error);
    for (size_t i = 0; i < request->requests.count; i++)
        columns[i] = (ColumnTally){.least = INFINITY, .greatest = -INFINITY};
    ((InspectState *)state)->columns = columns;
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const InspectRequest *request = context->request;
    const ColumnRequest *requests = request->requests.items;
    const Column *columns = rows->batch->columns;
    ColumnTally *tallies = ((InspectState *)state)->columns;
    Run run;
    Run target;
    int first = request->target;
    bool paired = first != NO_INDEX && holds_numbers(&requests[first]);
    if (paired)
        add_numbers(&tallies[first], rows->batch, &columns[first], requests[first].form, &target);
    for (size_t i = 0; i < request->requests.count; i++) {
        if (requests[i].form == FORM_CODES) {
            if (!add_codes(&tallies[i], columns[i].codes, rows->count, context->arena))
                return FAIL_MEMORY(context->error);
        } else if (!holds_numbers(&requests[i])) {
            for (size_t row = 0; row < rows->count; row++)
                tallies[i].missing += columns[i].texts[row].length == 0;
        } else if ((int)i != first) {
            add_numbers(&tallies[i], rows->batch, &columns[i], requests[i].form, &run);
            PairMoments moments = paired ? moments_of(&run, &target) : (PairMoments){0};
            moments_merge(&tallies[i].with_target, &moments);
        }
    }
    return TAUT_OK;
}

static bool merge_column(ColumnTally *total, const ColumnTally *part, Arena *arena) {
    if (total->strays.count == 0)
        total->strays = part->strays;
    else
        total->strays.count += part->strays.count;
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
    for (size_t i = 0; i < request->requests.count; i++)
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
