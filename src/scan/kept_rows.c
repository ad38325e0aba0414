#include "scan/kept_rows.h"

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

static void append(KeptBatches *kept, KeptBatch *batch) {
    *(kept->last ? &kept->last->next : &kept->first) = batch;
    kept->last = batch;
    kept->count += batch->rows.count;
}

taut_status kept_rows_add(const PassContext *context, KeptBatches *kept, const Rows *rows,
                          const RowIndex *selected, size_t count) {
    const Design *design = context->design;
    Arena *arena = context->arena;
    if (count == 0)
        return TAUT_OK;
    Picker picker = {arena, count < rows->count ? selected : NULL, count};
    KeptBatch *batch = NEW(arena, KeptBatch, 1);
    Numbers *values = NEW_RAW(arena, Numbers, design->value_count);
    const int32_t **cells = NEW_RAW(arena, const int32_t *, design->grouping_count);
    TRY(arena_check(arena, context->error));
    for (size_t v = 0; v < design->value_count; v++)
        values[v] = pick_numbers(&picker, rows->values[v]);
    for (size_t g = 0; g < design->grouping_count; g++)
        cells[g] = pick(&picker, rows->cells[g], sizeof(int32_t));
    batch->rows = (Rows){.count = count,
                         .keys = pick(&picker, rows->keys, sizeof(double)),
                         .values = values,
                         .cells = cells,
                         .weights = pick_numbers(&picker, rows->weights),
                         .each = pick(&picker, rows->each, sizeof(int32_t))};
    append(kept, batch);
    return arena_check(arena, context->error);
}

static PassNeeds needs(const Design *design, const void *request) {
    (void)design;
    return (PassNeeds){.precise = ((const KeepRequest *)request)->precise};
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, ((const KeepRequest *)context->request)->rows, selected);
    return kept_rows_add(context, state, rows, selected, count);
}

/* In one piece the rows get huge pages, without which page faults take longer than copying. */
static taut_status merge(const PassContext *context, void *opaque, const void *part) {
    KeptBatches *total = opaque;
    if (!total->arena) {
        size_t rows = ((const KeepRequest *)context->request)->expected_rows;
        if (!(total->arena = arena_child(context->arena)))
            return FAIL_MEMORY(context->error);
        arena_expect(total->arena, rows * (context->design->value_count + 4) * sizeof(double));
    }
    PassContext own = *context;
    own.arena = total->arena;
    for (const KeptBatch *batch = ((const KeptBatches *)part)->first; batch; batch = batch->next)
        TRY(kept_rows_add(&own, total, &batch->rows, NULL, batch->rows.count));
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *request) {
    wire_bytes(wire, request, sizeof(KeepRequest));
}

static void transfer_numbers(Wire *wire, Numbers *numbers, size_t count) {
    WIRE_ARRAY(wire, numbers->high, count);
    WIRE_ARRAY(wire, numbers->low, count);
}

static void transfer_batch(Wire *wire, const Design *design, Rows *rows) {
    Numbers *values = (Numbers *)rows->values;
    const int32_t **cells = (const int32_t **)rows->cells;
    WIRE(wire, rows->count);
    WIRE_ARRAY(wire, rows->keys, rows->count);
    WIRE_ARRAY(wire, rows->each, rows->count);
    transfer_numbers(wire, &rows->weights, rows->count);
    if (!WIRE_NEW(wire, values, design->value_count) ||
        !WIRE_NEW(wire, cells, design->grouping_count))
        return;
    for (size_t v = 0; v < design->value_count; v++)
        transfer_numbers(wire, &values[v], rows->count);
    for (size_t g = 0; g < design->grouping_count; g++)
        WIRE_ARRAY(wire, cells[g], rows->count);
    rows->values = values;
    rows->cells = cells;
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    KeptBatches *kept = state;
    size_t count = kept->count;
    WIRE(wire, count);
    for (KeptBatch *batch = kept->first; batch; batch = batch->next)
        transfer_batch(wire, context->design, &batch->rows);
    for (KeptBatch *batch = NULL; kept->count < count && WIRE_NEW(wire, batch, 1);) {
        transfer_batch(wire, context->design, &batch->rows);
        append(kept, batch);
    }
}

const PassKind keep_pass = {
    .name = "keep",
    .request_size = sizeof(KeepRequest),
    .state_size = sizeof(KeptBatches),
    .needs = needs,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
