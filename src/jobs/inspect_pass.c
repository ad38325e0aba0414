#include "jobs/inspect_pass.h"

#include "kernels/kernels.h"

#include <float.h>

/* ---- Moments -------------------------------------------------------------------------------- */

/* Returns what the values were multiplied by. */
static double rescale(ScaledMoments *scaled, int exponent) {
    double factor = scaled->exponent == exponent ? 1 : ldexp(1, scaled->exponent - exponent);
    scaled->moments.mean *= factor;
    scaled->moments.squares *= factor * factor;
    scaled->exponent = exponent;
    return factor;
}

static int common_exponent(ScaledMoments a, ScaledMoments b) {
    return a.exponent > b.exponent ? a.exponent : b.exponent;
}

static void merge_scaled(ScaledMoments *total, ScaledMoments part) {
    if (total->moments.weight == 0) {
        *total = part;
    } else if (part.moments.weight > 0) {
        int exponent = common_exponent(*total, part);
        rescale(total, exponent);
        rescale(&part, exponent);
        moments_merge(&total->moments, part.moments);
    }
}

static void merge_pairs(PairMoments *total, PairMoments part) {
    if (total->x.moments.weight == 0) {
        *total = part;
    } else if (part.x.moments.weight > 0) {
        int x = common_exponent(total->x, part.x);
        int y = common_exponent(total->y, part.y);
        total->products *= rescale(&total->x, x) * rescale(&total->y, y);
        part.products *= rescale(&part.x, x) * rescale(&part.y, y);
        total->products += part.products + moments_between(total->x.moments, part.x.moments) *
                                               (part.x.moments.mean - total->x.moments.mean) *
                                               (part.y.moments.mean - total->y.moments.mean);
        moments_merge(&total->x.moments, part.x.moments);
        moments_merge(&total->y.moments, part.y.moments);
    }
}

/* One batch of a column, with NaN for each cell that is not a finite number. */
typedef struct {
    size_t rows;
    const double *values;
    int exponent;            /* they have been divided by 2 to this power */
    double room[BATCH_ROWS]; /* for values that differ from the batch's own */
} Run;

/* Sums are taken about the first pair, so that an offset in the data costs no digits. */
static PairMoments moments_of(const Run *x, const Run *y) {
    size_t first = 0;
    while (first < x->rows && isunordered(x->values[first], y->values[first]))
        first++;
    if (first == x->rows)
        return (PairMoments){0};
    double x_origin = x->values[first];
    double y_origin = y->values[first];
    PairSums sum = kernels()->summary->pair_sums(x->values, x_origin, y->values, y_origin, x->rows);
    return (PairMoments){{moments_about(x_origin, sum.count, sum.x, sum.xx), x->exponent},
                         {moments_about(y_origin, sum.count, sum.y, sum.yy), y->exponent},
                         sum.xy - sum.x * (sum.y / sum.count)};
}

/* Brings values whose squares would leave a double's range near 1. Zeros count as tiny, so that
 * they do not set the scale for the batches that they are merged with. */
static void keep_in_range(Run *run, double largest) {
    bool ordinary = largest < 0x1p200 && largest > 0x1p-200;
    run->exponent = ordinary ? 0 : ilogb(fmax(largest, DBL_MIN));
    if (ordinary || largest <= 0)
        return;
    double factor = ldexp(1, -run->exponent);
    for (size_t i = 0; i < run->rows; i++)
        run->room[i] = run->values[i] * factor;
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
    if (form == FORM_LABELS)
        read_labels(tally, batch, column->texts, run);
    Spread range = kernels()->summary->spread(run->values, 0, NULL, run->rows);
    if (range.least < -DBL_MAX || range.greatest > DBL_MAX) {
        drop_infinities(tally, batch, run);
        range = kernels()->summary->spread(run->values, 0, NULL, run->rows);
    }
    tails_add(&tally->tails, run->values, NULL, run->rows, range);
    keep_in_range(run, fmax(-range.least, range.greatest));
    merge_scaled(&tally->alone, moments_of(run, run).x);
    tally->missing +=
        (int64_t)run->rows - (int64_t)range.count - (tally->strays.count - earlier_strays);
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

static PassNeeds needs(const Design *design, const void *opaque) {
    (void)design;
    const InspectRequest *request = opaque;
    return (PassNeeds){.numbered = request->numbered,
                       .state_bytes = request->requests.count * sizeof(ColumnTally),
                       .columns = request->requests};
}

static taut_status start(const PassContext *context, void *state) {
    const InspectRequest *request = context->request;
    ((InspectState *)state)->columns = NEW(context->arena, ColumnTally, request->requests.count);
    return arena_check(context->arena, context->error);
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    const InspectRequest *request = context->request;
    const ColumnRequest *requests = request->requests.items;
    const Column *columns = context->columns;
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
            if (paired)
                merge_pairs(&tallies[i].with_target, moments_of(&run, &target));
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
    tails_merge(&total->tails, &part->tails);
    merge_scaled(&total->alone, part->alone);
    merge_pairs(&total->with_target, part->with_target);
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
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
};
