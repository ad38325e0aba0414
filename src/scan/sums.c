#include "scan/sums.h"

#include <float.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A part lies on one side of every cut, so its least keys speak for it. */
static bool part_is_in(Subset part, Subset subset) {
    return interval_contains(subset.keys, fmax(part.keys.from, -DBL_MAX)) &&
           !interval_contains(subset.except, fmax(part.except.from, -DBL_MAX));
}

/* The distinct ends of the subsets' intervals on one key, from -INFINITY to INFINITY. */
static size_t list_cuts(const Subset *subsets, size_t count, bool second, double *cuts) {
    size_t listed = 2;
    cuts[0] = -INFINITY;
    cuts[1] = INFINITY;
    for (size_t s = 0; s < count; s++) {
        Interval interval = second ? subsets[s].except : subsets[s].keys;
        if (interval_is_empty(interval))
            continue;
        cuts[listed++] = interval.from;
        cuts[listed++] = interval.to;
    }
    qsort(cuts, listed, sizeof *cuts, compare_doubles);
    size_t distinct = 1;
    for (size_t i = 1; i < listed; i++)
        if (cuts[i] > cuts[distinct - 1])
            cuts[distinct++] = cuts[i];
    return distinct;
}

taut_status sums_request(Arena *arena, const Subset *subsets, size_t count, SumsRequest *request,
                         taut_error *error) {
    double *first = NEW_RAW(arena, double, 2 * count + 2);
    double *second = NEW_RAW(arena, double, 2 * count + 2);
    TRY(arena_check(arena, error));
    size_t rows = list_cuts(subsets, count, false, first) - 1;
    size_t columns = list_cuts(subsets, count, true, second) - 1;
    *request = (SumsRequest){.parts = NEW_RAW(arena, SumsPart, rows * columns)};
    TRY(arena_check(arena, error));
    for (size_t cell = 0; cell < rows * columns; cell++) {
        const double *keys = &first[cell / columns];
        const double *second_keys = &second[cell % columns];
        SumsPart part = {{{keys[0], keys[1], false}, {second_keys[0], second_keys[1], true}}, 0};
        for (size_t s = 0; s < count; s++)
            part.readers += part_is_in(part.rows, subsets[s]);
        if (part.readers > 0)
            request->parts[request->part_count++] = part;
    }
    return TAUT_OK;
}

/* Every part has a stage, so many parts get short ones. */
static size_t stage_rows(const SumsRequest *request) {
    enum { ROWS_IN_ALL_STAGES = 3000, FEWEST_ROWS = 24 };
    size_t share = ROWS_IN_ALL_STAGES / size_max(request->part_count, 1);
    return size_min(request->expected_rows, size_max(share, FEWEST_ROWS));
}

enum { USUAL_STAGE_ROWS = 256 };

static size_t part_bytes(const Design *design, size_t staged) {
    enum { GUESSED_CELLS = 64 };
    size_t width = design->value_count + 1 + GUESSED_CELLS * design->block_count;
    return width * (2 * width + size_min(staged, USUAL_STAGE_ROWS)) * sizeof(double);
}

size_t sums_part_bytes(const Design *design) {
    return part_bytes(design, USUAL_STAGE_ROWS);
}

taut_status sums_of_subset(Arena *arena, const Pass *pass, Subset subset, Gram *gram,
                           taut_error *error) {
    const SumsRequest *request = pass->request;
    const SumsState *state = pass->state;
    *gram = (Gram){0};
    for (size_t part = 0; part < request->part_count; part++) {
        if (!part_is_in(request->parts[part].rows, subset))
            continue;
        /* A part that no other subset reads need not be copied. */
        if (!gram->shape && request->parts[part].readers == 1) {
            *gram = state->parts[part];
            continue;
        }
        if (!gram->shape)
            TRY(gram_init(gram, state->shape, arena, error));
        TRY(gram_merge(gram, &state->parts[part], error));
    }
    return TAUT_OK;
}

GramShape *sums_shape(const Design *design, bool precise, size_t most_staged, Arena *arena) {
    GramBlock *blocks = NEW(arena, GramBlock, design->block_count);
    for (size_t b = 0; blocks && b < design->block_count; b++) {
        const Block *block = &design->blocks[b];
        blocks[b] =
            (GramBlock){block->grouping, block->value == NO_INDEX ? UNIT_ENTRY : block->value};
    }
    GramShape shape = {
        .dense_count = design->dense_count + 1,
        .value_count = design->value_count,
        .grouping_count = design->grouping_count,
        .blocks = blocks,
        .block_count = design->block_count,
        .most_staged = most_staged,
        .weighted = design->weights != NO_INDEX,
        .precise = precise,
    };
    return blocks ? NEW_COPY(arena, GramShape, &shape, 1) : NULL;
}

static PassNeeds needs(const Design *design, const void *opaque) {
    const SumsRequest *request = opaque;
    return (PassNeeds){.precise = request->precise,
                       .state_bytes =
                           request->part_count * part_bytes(design, stage_rows(request))};
}

static taut_status start(const PassContext *context, void *opaque) {
    const SumsRequest *request = context->request;
    SumsState *state = opaque;
    state->shape =
        sums_shape(context->design, context->precise, stage_rows(request), context->arena);
    state->parts = NEW(context->arena, Gram, request->part_count);
    state->cell_counts = NEW(context->arena, size_t, context->design->grouping_count);
    TRY(arena_check(context->arena, context->error));
    for (size_t part = 0; part < request->part_count; part++)
        TRY(gram_init(&state->parts[part], state->shape, context->arena, context->error));
    return TAUT_OK;
}

/* Refuses a model that has grown too wide before its tables, which grow as the square, are made. */
static taut_status count_cells_within_limit(const PassContext *context, size_t *counts) {
    const Design *design = context->design;
    size_t largest = 0;
    for (size_t g = 0; g < design->grouping_count; g++) {
        counts[g] = levels_count(design->groupings[g].cells);
        largest = counts[g] > counts[largest] ? g : largest;
    }
    size_t columns = design->dense_count;
    for (size_t b = 0; b < design->block_count; b++)
        columns += counts[design->blocks[b].grouping];
    if (columns > MOST_DESIGN_COLUMNS + design->block_count)
        return FAIL(context->error, TAUT_BAD_DATA,
                    "%s has so many levels that the model has more than %s columns, the limit\n"
                    "to fit its effects without listing them, put it after a bar: y ~ x | %s",
                    design->groupings[largest].label, grouped(MOST_DESIGN_COLUMNS).text,
                    design->groupings[largest].label);
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *opaque, const Rows *rows) {
    const SumsRequest *request = context->request;
    SumsState *state = opaque;
    GramInput input = {rows->values, rows->cells, rows->weights, rows->batch->upcoming};
    TRY(count_cells_within_limit(context, state->cell_counts));
    for (size_t part = 0; part < request->part_count; part++) {
        RowIndex selected[BATCH_ROWS];
        bool all =
            rows->all_usable && context->design->spec.key.kind == KEY_NONE && !rows->second_keys;
        size_t count = all ? rows->count : rows_select(rows, request->parts[part].rows, selected);
        if (count == 0)
            continue;
        Gram *gram = &state->parts[part];
        TRY(gram_reserve(gram, state->cell_counts, context->error));
        TRY(gram_add(gram, &input, count == rows->count ? NULL : selected, count, context->error));
    }
    return TAUT_OK;
}

static taut_status finish(const PassContext *context, void *state) {
    const SumsRequest *request = context->request;
    for (size_t part = 0; part < request->part_count; part++)
        gram_finish(&((SumsState *)state)->parts[part]);
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *total, const void *other) {
    const SumsRequest *request = context->request;
    for (size_t part = 0; part < request->part_count; part++)
        TRY(gram_merge(&((SumsState *)total)->parts[part], &((const SumsState *)other)->parts[part],
                       context->error));
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    SumsRequest *request = opaque;
    WIRE(wire, request->part_count);
    WIRE(wire, request->expected_rows);
    WIRE(wire, request->precise);
    WIRE_ARRAY(wire, request->parts, request->part_count);
}

static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    const SumsRequest *request = context->request;
    SumsState *state = opaque;
    if (wire->reading)
        state->shape =
            sums_shape(context->design, context->precise, stage_rows(request), wire->arena);
    wire->failed |= !state->shape;
    if (!WIRE_NEW(wire, state->parts, request->part_count))
        return;
    for (size_t part = 0; part < request->part_count; part++)
        gram_transfer(wire, state->shape, &state->parts[part]);
}

const PassKind sums_pass = {
    .name = "sums",
    .request_size = sizeof(SumsRequest),
    .state_size = sizeof(SumsState),
    .needs = needs,
    .start = start,
    .add = add,
    .finish = finish,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
