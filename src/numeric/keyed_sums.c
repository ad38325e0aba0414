#include "numeric/keyed_sums.h"

#include "base/hash.h"
#include "kernels/kernels.h"

static size_t words_per_row(const KeyedSums *table) {
    return table->width * (table->precise ? 2 : 1);
}

static uint32_t *slot_of(const KeyedSums *table, uint64_t key) {
    for (size_t at = (size_t)hash_number(0, key);; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (*slot == 0 || table->rows[*slot - 1].key == key)
            return slot;
    }
}

static bool grow_slots(KeyedSums *table) {
    enum { FIRST_SLOTS = 256, MOST_SLOTS = 1 << 30 };
    size_t count = table->slots ? 2 * table->slot_count : FIRST_SLOTS;
    uint32_t *slots = count <= MOST_SLOTS ? NEW(table->arena, uint32_t, count) : NULL;
    if (!slots)
        return false;
    table->slots = slots;
    table->slot_count = count;
    for (size_t row = 0; row < table->count; row++)
        *slot_of(table, table->rows[row].key) = (uint32_t)row + 1;
    return true;
}

/* Sums come a page at a time and never move, so growing leaves no copies of them behind. */
static bool add_row(KeyedSums *table, uint64_t key) {
    enum { PAGE_WORDS = 2048 };
    size_t words = words_per_row(table);
    if (table->spare_rows == 0) {
        size_t rows = 1 + PAGE_WORDS / (words + 1);
        table->spare = NEW(table->arena, double, rows *words);
        if (!table->spare)
            return false;
        table->spare_rows = rows;
    }
    if (!RESERVE(table->arena, table->rows, table->capacity, table->count + 1))
        return false;
    table->rows[table->count++] = (struct KeyedRow){key, table->spare};
    table->spare += words;
    table->spare_rows--;
    return true;
}

bool keyed_sums_find(KeyedSums *table, uint64_t key, size_t *row) {
    if (2 * table->count >= table->slot_count && !grow_slots(table))
        return false;
    uint32_t *slot = slot_of(table, key);
    if (*slot == 0) {
        if (!add_row(table, key))
            return false;
        *slot = (uint32_t)table->count;
    }
    *row = *slot - 1;
    return true;
}

taut_status keyed_sums_merge(KeyedSums *total, const KeyedSums *part, taut_error *error) {
    /* Finding many rows before adding to any lets their cache misses overlap. */
    enum { RUN = 32 };
    for (size_t first = 0; first < part->count; first += RUN) {
        size_t count = part->count - first < RUN ? part->count - first : RUN;
        size_t rows[RUN];
        for (size_t i = 0; i < count; i++) {
            if (!keyed_sums_find(total, part->rows[first + i].key, &rows[i]))
                return FAIL_MEMORY(error);
            __builtin_prefetch(total->rows[rows[i]].sums);
        }
        for (size_t i = 0; i < count; i++) {
            Summand sums = {numbers_of(keyed_sums_row(part, first + i)), 0, dd(1)};
            kernels()->algebra->combine(&sums, 1, total->width, keyed_sums_row(total, rows[i]));
        }
    }
    return TAUT_OK;
}

void keyed_sums_transfer(Wire *wire, KeyedSums *table) {
    size_t count = table->count;
    WIRE(wire, count);
    WIRE(wire, table->width);
    WIRE(wire, table->precise);
    if (wire->reading)
        table->arena = wire->arena;
    for (size_t i = 0; i < count && !wire->failed; i++) {
        uint64_t key = wire->reading ? 0 : table->rows[i].key;
        size_t row = i;
        WIRE(wire, key);
        if (wire->reading && !keyed_sums_find(table, key, &row))
            wire->failed = true;
        else
            wire_bytes(wire, table->rows[row].sums, words_per_row(table) * sizeof(double));
    }
}
