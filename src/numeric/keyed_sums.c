#include "numeric/keyed_sums.h"

#include "base/hash.h"
#include "kernels/kernels.h"

static size_t words_per_row(const KeyedSums *table) {
    return table->width * (table->precise ? 2 : 1);
}

static size_t home_of(const KeyedSums *table, uint64_t key) {
    return (size_t)hash_mix(key) & (table->slot_count - 1);
}

static uint32_t *slot_of(const KeyedSums *table, uint64_t key) {
    for (size_t at = home_of(table, key);; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (*slot == 0 || table->rows[*slot - 1].key == key)
            return slot;
    }
}

static bool grow_slots(KeyedSums *table) {
    enum { FIRST_SLOTS = 2048, MOST_SLOTS = 1 << 30 };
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

/* Asks for the keys' slots, and then for the rows that those name. A small table is near anyway. */
static void prefetch_rows(const KeyedSums *table, const uint64_t *keys, size_t count) {
    enum { MOST_CACHED_ROWS = 4096 };
    if (table->count <= MOST_CACHED_ROWS)
        return;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&table->slots[home_of(table, keys[i])]);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = table->slots[home_of(table, keys[i])];
        __builtin_prefetch(&table->rows[row - (row > 0)]);
    }
}

taut_status keyed_sums_find(KeyedSums *table, const uint64_t *keys, size_t count, uint32_t *rows,
                            taut_error *error) {
    while (2 * (table->count + count) > table->slot_count)
        if (!grow_slots(table))
            return FAIL_MEMORY(error);
    prefetch_rows(table, keys, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t *slot = slot_of(table, keys[i]);
        if (*slot == 0) {
            if (!add_row(table, keys[i]))
                return FAIL_MEMORY(error);
            *slot = (uint32_t)table->count;
        }
        rows[i] = *slot - 1;
        __builtin_prefetch(table->rows[rows[i]].sums);
    }
    return TAUT_OK;
}

void keyed_sums_add(const KeyedSums *total, const uint32_t *rows, const KeyedSums *part,
                    size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        NumbersOut to = keyed_sums_row(total, rows[i]);
        Numbers from = numbers_of(keyed_sums_row(part, first + i));
        if (total->precise)
            kernels()->algebra->combine(&(Summand){from, 0, dd(1)}, 1, total->width, to);
        for (size_t j = 0; !total->precise && j < total->width; j++)
            to.high[j] += from.high[j];
    }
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
        uint32_t row = (uint32_t)i;
        WIRE(wire, key);
        if (wire->reading && keyed_sums_find(table, &key, 1, &row, &(taut_error){0}))
            wire->failed = true;
        else
            wire_bytes(wire, table->rows[row].sums, words_per_row(table) * sizeof(double));
    }
}
