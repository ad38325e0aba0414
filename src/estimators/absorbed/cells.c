#include "estimators/absorbed/cells.h"

#include "base/long_array.h"

/* After so many rows, looking for repeats goes on only while they are half of the rows. */
enum { TRIAL_ROWS = 1 << 16 };

static PassNeeds needs(const Design *design, const void *request) {
    (void)design;
    (void)request;
    return (PassNeeds){.state_grows = true};
}

static taut_status start(const PassContext *context, void *state) {
    ((Cells *)state)->factor_count = context->design->absorbed_count;
    return TAUT_OK;
}

static taut_status add_weights(Cells *cells, Arena *arena, taut_error *error) {
    cells->weights = NEW_LONG(arena, double, cells->capacity);
    cells->repeated = NEW_LONG(arena, bool, cells->capacity);
    TRY(arena_check(arena, error));
    for (size_t cell = 0; cell < cells->count; cell++) {
        cells->weights[cell] = 1;
        cells->repeated[cell] = false;
    }
    return TAUT_OK;
}

static void append(Cells *total, const Cells *part, size_t first, size_t count) {
    memcpy(cell_codes(total, total->count), cell_codes(part, first),
           count * total->factor_count * sizeof *total->codes);
    for (size_t i = 0; total->weights && i < count; i++) {
        total->weights[total->count + i] = part->weights ? part->weights[first + i] : 1;
        total->repeated[total->count + i] = cell_is_repeated(part, first + i);
    }
    total->count += count;
}

static taut_status move_to(Cells *cells, Arena *arena, size_t capacity,
                           const PassContext *context) {
    const Cells old = *cells;
    cells->count = 0;
    cells->capacity = capacity;
    cells->codes = NEW_LONG(arena, uint32_t, capacity * cells->factor_count);
    TRY(arena_check(arena, context->error));
    if (old.weights || context->design->weights != NO_INDEX)
        TRY(add_weights(cells, arena, context->error));
    if (old.count > 0)
        append(cells, &old, 0, old.count);
    return TAUT_OK;
}

static taut_status add(const PassContext *context, void *state, const Rows *rows) {
    Cells *cells = state;
    RowIndex selected[BATCH_ROWS];
    size_t count = rows_select(rows, ((const CellsRequest *)context->request)->rows, selected);
    if (count == 0)
        return TAUT_OK;
    if (cells->count + count > cells->capacity)
        TRY(move_to(cells, context->arena, 4 * (cells->count + count), context));
    size_t factors = cells->factor_count;
    uint32_t *codes = cell_codes(cells, cells->count);
    for (size_t f = 0; f < factors; f++) {
        const int32_t *levels = absorbed_levels(rows, f);
        for (size_t i = 0; i < count; i++)
            codes[i * factors + f] = (uint32_t)levels[selected[i]];
    }
    for (size_t i = 0; cells->weights && i < count; i++) {
        cells->weights[cells->count + i] = rows->weights.high[selected[i]];
        cells->repeated[cells->count + i] = false;
    }
    cells->count += count;
    cells->rows += (int64_t)count;
    return TAUT_OK;
}

/* ---- Merging -------------------------------------------------------------------------------- */

static uint32_t *find_slot(const Cells *cells, const uint32_t *codes) {
    uint64_t hash = 0;
    for (size_t f = 0; f < cells->factor_count; f++)
        hash = hash_mix(hash + codes[f] + 1);
    for (size_t at = (size_t)hash;; at++) {
        uint32_t *slot = &cells->index[at & (cells->index_size - 1)];
        size_t same = 0;
        while (*slot && same < cells->factor_count &&
               cell_codes(cells, *slot - 1)[same] == codes[same])
            same++;
        if (!*slot || same == cells->factor_count)
            return slot;
    }
}

static taut_status make_index(Cells *cells, size_t needed, const PassContext *context) {
    if (2 * needed <= cells->index_size)
        return TAUT_OK;
    if (!cells->index_room && !(cells->index_room = arena_child(context->arena)))
        return FAIL_MEMORY(context->error);
    arena_free(cells->index_room);
    for (cells->index_size = 1; cells->index_size < 3 * needed;)
        cells->index_size *= 2;
    cells->index = NEW_LONG(cells->index_room, uint32_t, cells->index_size);
    TRY(arena_check(cells->index_room, context->error));
    memset(cells->index, 0, cells->index_size * sizeof *cells->index);
    for (size_t cell = 0; cell < cells->count; cell++)
        *find_slot(cells, cell_codes(cells, cell)) = (uint32_t)cell + 1;
    return TAUT_OK;
}

static taut_status merge_repeats(Cells *total, const Cells *part, taut_error *error) {
    for (size_t cell = 0; cell < part->count; cell++) {
        uint32_t *slot = find_slot(total, cell_codes(part, cell));
        if (!*slot) {
            append(total, part, cell, 1);
            *slot = (uint32_t)total->count;
            continue;
        }
        if (!total->weights)
            TRY(add_weights(total, total->room, error));
        total->weights[*slot - 1] += part->weights ? part->weights[cell] : 1;
        total->repeated[*slot - 1] = true;
    }
    return TAUT_OK;
}

static taut_status make_room(Cells *cells, size_t needed, const PassContext *context) {
    if (needed <= cells->capacity)
        return TAUT_OK;
    if (needed >= INT32_MAX)
        return FAIL(context->error, TAUT_BAD_DATA,
                    "the rows are in more than %s combinations of absorbed levels, the limit\n"
                    "--where leaves rows out",
                    grouped(INT32_MAX).text);
    size_t expected = ((const CellsRequest *)context->request)->expected_rows;
    expected = cells->keeps_repeats ? expected + expected / 8 : 0;
    Arena *room = arena_child(context->arena);
    if (!room)
        return FAIL_MEMORY(context->error);
    TRY(move_to(cells, room, size_max(2 * needed, expected), context));
    if (cells->room)
        arena_free(cells->room);
    cells->room = room;
    return TAUT_OK;
}

static taut_status merge(const PassContext *context, void *opaque, const void *other) {
    Cells *total = opaque;
    const Cells *part = other;
    if (part->count == 0)
        return TAUT_OK;
    if (((const CellsRequest *)context->request)->expected_rows > 0 && !total->keeps_repeats &&
        total->rows >= TRIAL_ROWS && 2 * (int64_t)total->count > total->rows) {
        total->keeps_repeats = true;
        arena_free(total->index_room);
    }
    TRY(make_room(total, total->count + part->count, context));
    if (part->weights && !total->weights)
        TRY(add_weights(total, total->room, context->error));
    total->rows += part->rows;
    if (total->keeps_repeats) {
        append(total, part, 0, part->count);
        return TAUT_OK;
    }
    TRY(make_index(total, total->count + part->count, context));
    return merge_repeats(total, part, context->error);
}

void cells_free(Cells *cells) {
    arena_free(cells->room);
    arena_free(cells->index_room);
}

static void transfer_request(Wire *wire, void *request) {
    WIRE(wire, ((CellsRequest *)request)->rows);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    Cells *cells = state;
    cells->factor_count = context->design->absorbed_count;
    WIRE(wire, cells->rows);
    WIRE(wire, cells->count);
    WIRE_ARRAY(wire, cells->codes, cells->count * cells->factor_count);
    WIRE_ARRAY(wire, cells->repeated, cells->count);
    WIRE_ARRAY(wire, cells->weights, cells->count);
}

const PassKind absorbed_cells_pass = {
    .name = "absorbed cells",
    .request_size = sizeof(CellsRequest),
    .state_size = sizeof(Cells),
    .needs = needs,
    .start = start,
    .add = add,
    .merge = merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
