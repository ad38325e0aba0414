#include "estimators/each/gather.h"

static LevelShape shape_of(const PassContext *context, const Gathered *state) {
    const GatherRequest *request = context->request;
    return (LevelShape){context->design, request->layout, state->precise};
}

static PassNeeds needs(const Design *design, const void *request) {
    (void)design;
    return (PassNeeds){.precise = ((const GatherRequest *)request)->precise};
}

static taut_status start(const PassContext *context, void *state) {
    ((Gathered *)state)->precise = context->has_low_words;
    return TAUT_OK;
}

/* ---- Keeping rows --------------------------------------------------------------------------- */

static size_t select_wanted(const GatherRequest *request, const Rows *rows, RowIndex *selected) {
    size_t count = rows_select(rows, request->rows, selected);
    if (!request->wanted)
        return count;
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        size_t code = (size_t)rows->each[selected[i]];
        selected[wanted] = selected[i];
        wanted += code < request->wanted_count && request->wanted[code];
    }
    return wanted;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    RowIndex selected[BATCH_ROWS];
    size_t count = select_wanted(context->request, rows, selected);
    return kept_rows_add(context, &((Gathered *)state)->kept, rows, selected, count);
}

/* ---- Summing them --------------------------------------------------------------------------- */

static taut_status make_room_for_codes(const PassContext *context, Gathered *state) {
    size_t codes = levels_count(context->design->each.levels);
    return RESERVE(context->arena, state->by_code, state->code_capacity, codes)
               ? TAUT_OK
               : FAIL_MEMORY(context->error);
}

static taut_status enter_level(const PassContext *context, Gathered *state, LevelSums *sums) {
    if (!sums || !RESERVE(context->arena, state->levels, state->capacity, state->count + 1))
        return FAIL_MEMORY(context->error);
    state->levels[state->count++] = state->by_code[sums->code] = sums;
    return TAUT_OK;
}

static taut_status sum_batches(const PassContext *context, Gathered *state, const KeptBatch *kept) {
    LevelShape shape = shape_of(context, state);
    TRY(make_room_for_codes(context, state));
    for (; kept; kept = kept->next) {
        const Rows *rows = &kept->rows;
        for (size_t row = 0; row < rows->count; row++)
            if (!state->by_code[rows->each[row]])
                TRY(enter_level(context, state, sums_new(context->arena, &shape, rows, row)));
        sums_add_rows(&shape, state->by_code, rows);
    }
    return TAUT_OK;
}

/* Merging a level's sums costs about as much as adding this many rows. */
enum { ROWS_WORTH_SUMMING = 16 };

static taut_status finish(const PassContext *context, void *opaque) {
    Gathered *state = opaque;
    if (!state->kept.first)
        return TAUT_OK;
    bool *met = NEW(context->arena, bool, levels_count(context->design->each.levels));
    TRY(arena_check(context->arena, context->error));
    size_t levels = 0;
    for (const KeptBatch *kept = state->kept.first; kept; kept = kept->next) {
        for (size_t row = 0; row < kept->rows.count; row++) {
            levels += !met[kept->rows.each[row]];
            met[kept->rows.each[row]] = true;
        }
        if (levels * ROWS_WORTH_SUMMING > state->kept.count)
            return TAUT_OK;
    }
    TRY(sum_batches(context, state, state->kept.first));
    state->kept = (KeptBatches){0};
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    Gathered *total = opaque_total;
    const Gathered *part = opaque_part;
    TRY(sum_batches(context, total, part->kept.first));
    LevelShape shape = shape_of(context, total);
    size_t bytes = sums_bytes(&shape);
    if (!total->spare && !(total->spare = arena_raw(context->arena, 1, bytes)))
        return FAIL_MEMORY(context->error);
    for (size_t i = 0; i < part->count; i++) {
        const LevelSums *more = part->levels[i];
        LevelSums *sums = total->by_code[more->code];
        if (sums)
            sums_merge(&shape, sums, memcpy(total->spare, more, bytes));
        else
            TRY(enter_level(context, total, arena_copy(context->arena, more, 1, bytes)));
    }
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *opaque) {
    GatherRequest *request = opaque;
    layout_transfer(wire, &request->layout);
    WIRE(wire, request->rows);
    WIRE(wire, request->precise);
    WIRE(wire, request->wanted_count);
    WIRE_ARRAY(wire, request->wanted, request->wanted_count);
}

/* Only totals travel, and they hold no rows. */
static void transfer_state(Wire *wire, const PassContext *context, void *opaque) {
    Gathered *state = opaque;
    WIRE(wire, state->precise);
    WIRE(wire, state->count);
    LevelShape shape = shape_of(context, state);
    if (WIRE_NEW(wire, state->levels, state->count))
        for (size_t i = 0; i < state->count; i++)
            wire_array(wire, &state->levels[i], 1, sums_bytes(&shape));
}

const PassKind gather_pass = {
    .name = "each",
    .request_size = sizeof(GatherRequest),
    .state_size = sizeof(Gathered),
    .needs = needs,
    .start = start,
    .add = add,
    .finish = finish,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
