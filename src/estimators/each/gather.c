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

/* Some rows of a batch; its first if `rows` is NULL. */
typedef struct {
    Arena *arena;
    const RowIndex *rows;
    size_t count;
} Picker;

static inline const void *pick(const Picker *picker, const void *column, size_t size) {
    if (!column || !picker->rows)
        return column ? arena_copy(picker->arena, column, picker->count, size) : NULL;
    char *copy = arena_raw(picker->arena, picker->count, size);
    for (size_t i = 0; copy && i < picker->count; i++)
        memcpy(copy + i * size, (const char *)column + picker->rows[i] * size, size);
    return copy;
}

static Numbers pick_numbers(const Picker *picker, Numbers numbers) {
    return (Numbers){pick(picker, numbers.high, sizeof(double)),
                     pick(picker, numbers.low, sizeof(double))};
}

static taut_status keep_rows(const PassContext *context, Gathered *state, const Rows *rows,
                             const RowIndex *selected, size_t count) {
    const Design *design = context->design;
    Arena *arena = context->arena;
    Picker picker = {arena, count < rows->count ? selected : NULL, count};
    KeptBatch *kept = NEW(arena, KeptBatch, 1);
    Numbers *values = NEW_RAW(arena, Numbers, design->value_count);
    const int32_t **cells = NEW_RAW(arena, const int32_t *, design->grouping_count);
    TRY(arena_check(arena, context->error));
    for (size_t v = 0; v < design->value_count; v++)
        values[v] = pick_numbers(&picker, rows->values[v]);
    for (size_t g = 0; g < design->grouping_count; g++)
        cells[g] = pick(&picker, rows->cells[g], sizeof(int32_t));
    kept->rows = (Rows){.count = count,
                        .values = values,
                        .cells = cells,
                        .weights = pick_numbers(&picker, rows->weights),
                        .each = pick(&picker, rows->each, sizeof(int32_t))};
    *(state->last ? &state->last->next : &state->first) = kept;
    state->last = kept;
    state->kept_rows += count;
    return arena_check(arena, context->error);
}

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
    return count ? keep_rows(context, state, rows, selected, count) : TAUT_OK;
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
    if (((const GatherRequest *)context->request)->keeps_rows || !state->first)
        return TAUT_OK;
    bool *met = NEW(context->arena, bool, levels_count(context->design->each.levels));
    TRY(arena_check(context->arena, context->error));
    size_t levels = 0;
    for (const KeptBatch *kept = state->first; kept; kept = kept->next) {
        for (size_t row = 0; row < kept->rows.count; row++) {
            levels += !met[kept->rows.each[row]];
            met[kept->rows.each[row]] = true;
        }
        if (levels * ROWS_WORTH_SUMMING > state->kept_rows)
            return TAUT_OK;
    }
    TRY(sum_batches(context, state, state->first));
    state->first = state->last = NULL;
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque_total, const void *opaque_part) {
    Gathered *total = opaque_total;
    const Gathered *part = opaque_part;
    if (((const GatherRequest *)context->request)->keeps_rows) {
        for (const KeptBatch *kept = part->first; kept; kept = kept->next)
            TRY(keep_rows(context, total, &kept->rows, NULL, kept->rows.count));
        return TAUT_OK;
    }
    TRY(sum_batches(context, total, part->first));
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
