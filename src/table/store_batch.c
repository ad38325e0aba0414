/* Each column of each batch is packed on its own, so one odd cell costs only its neighbours. */
#include "table/store_parts.h"

#include "kernels/kernels.h"

_Static_assert(BATCH_ROWS % PACKING_STEP == 0, "a batch's room is enough for the packing kernels");

static size_t whole_lines(size_t bytes) {
    return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static bool make_room(Store *store, Slab *slab, size_t bytes) {
    return whole_lines(bytes) <= slab->room || store_replace_slab(store, slab, whole_lines(bytes));
}

/* Of the room that was made. */
static void *take(Slab *slab, size_t bytes) {
    char *taken = slab->next;
    *slab = (Slab){taken + whole_lines(bytes), slab->room - whole_lines(bytes)};
    return taken;
}

static PackedColumn pack_column(const Column *column, ColumnForm form, size_t rows, Slab *slab) {
    const PackingKernels *packing = kernels()->packing;
    _Alignas(CACHE_LINE) uint64_t words[BATCH_ROWS];
    PackedColumn stored = {.bytes = slab->next};
    if (form == FORM_CODES) {
        for (size_t i = 0; i < rows; i++)
            words[i] = (uint32_t)(column->codes[i] - LEVEL_MISSING);
        for (size_t i = rows; i % PACKING_STEP; i++)
            words[i] = 0;
    } else {
        stored.has_low = column->numbers.low != NULL;
        stored.places = (int16_t)packing->encode(column->numbers, rows, words);
    }
    if (stored.places != NOT_DECIMALS) {
        take(slab, packing->pack(words, rows, &stored.bits, slab->next));
        return stored;
    }
    size_t bytes = rows * sizeof(double);
    memcpy(take(slab, bytes), column->numbers.high, bytes);
    if (stored.has_low)
        memcpy(take(slab, bytes), column->numbers.low, bytes);
    return stored;
}

PackedBatch *store_pack(Store *store, Slab *slab, const Batch *batch, int64_t line) {
    const ColumnRequests *kept = &store->kept;
    size_t head_bytes = whole_lines(sizeof(PackedBatch) + kept->count * sizeof(PackedColumn));
    size_t plain_bytes = whole_lines(batch->rows * sizeof(double));
    if (!make_room(store, slab, head_bytes + plain_bytes))
        return NULL;
    PackedBatch *stored = take(slab, head_bytes);
    *stored = (PackedBatch){.rows = batch->rows, .first_line = batch->first_line - line};
    if (batch->lines) {
        int64_t *lines = take(slab, plain_bytes);
        for (size_t i = 0; i < batch->rows; i++)
            lines[i] = batch->lines[i] - line;
        stored->lines = lines;
    }
    for (size_t i = 0; i < kept->count; i++) {
        if (!make_room(store, slab, 2 * plain_bytes))
            return NULL;
        stored->columns[i] =
            pack_column(&batch->columns[i], kept->items[i].form, batch->rows, slab);
    }
    return stored;
}

Numbers unpack_numbers(const PackedColumn *column, size_t rows, NumbersOut out) {
    out.low = column->has_low ? out.low : NULL;
    if (column->places == NOT_DECIMALS) {
        const double *high = (const double *)column->bytes;
        return (Numbers){high,
                         out.low ? high + whole_lines(rows * sizeof *high) / sizeof *high : NULL};
    }
    kernels()->packing->unpack_decimals(column->bytes, rows, column->bits, column->places, out);
    return numbers_of(out);
}

void unpack_codes(const PackedColumn *column, size_t rows, int32_t *codes) {
    _Alignas(CACHE_LINE) uint64_t words[BATCH_ROWS];
    kernels()->packing->unpack(column->bytes, rows, column->bits, words);
    for (size_t i = 0; i < rows; i++)
        codes[i] = (int32_t)words[i] + LEVEL_MISSING;
}
