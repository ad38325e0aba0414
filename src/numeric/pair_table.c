#include "numeric/pair_table.h"

enum { FREE = 0 };

static uint32_t key_of(size_t row, size_t column) {
    return (uint32_t)(row << 16 | column) + 1;
}

/* The key's slot, or the free one where it would go. Keys lie in the same order in a table of any
 * size, so merging works through memory in order. */
static size_t slot_of(const PairTable *table, uint32_t key) {
    size_t slots = table->sums.columns;
    uint64_t hash = key * 0x9E3779B97F4A7C15U;
    hash = (hash ^ hash >> 32) * 0x94D049BB133111EBU;
    size_t slot = (size_t)((hash >> 32) * slots >> 32);
    while (table->keys[slot] != key && table->keys[slot] != FREE)
        slot = (slot + 1) & (slots - 1);
    return slot;
}

/* Where a pair's sum is in `sums`, once it has a place. */
static inline size_t place_of(PairTable *table, size_t row, size_t column) {
    if (!table->keys)
        return row * table->sums.stride + column;
    size_t slot = slot_of(table, key_of(row, column));
    table->used += table->keys[slot] == FREE;
    table->keys[slot] = key_of(row, column);
    return slot;
}

/* Calls `visit` for each pair that may be other than 0. */
typedef void Visit(void *context, size_t row, size_t column, Dd sum);

static inline void for_each_pair(const PairTable *table, Visit *visit, void *context) {
    const Matrix *sums = &table->sums;
    for (size_t i = 0; i < sums->rows; i++) {
        for (size_t j = 0; j < sums->columns; j++) {
            Dd sum = matrix_get(sums, i, j);
            if (sum.high == 0 && sum.low == 0)
                continue;
            uint32_t key = (table->keys ? table->keys[j] : key_of(i, j)) - 1;
            visit(context, key >> 16, key & UINT16_MAX, sum);
        }
    }
}

static void copy_pair(void *table, size_t row, size_t column, Dd sum) {
    matrix_set(&((PairTable *)table)->sums, 0, place_of(table, row, column), sum);
}

/* A side that has had to grow will probably grow again. */
static size_t side_for(size_t needed, size_t old) {
    return needed <= old ? old : size_max(needed, old + old / 4);
}

taut_status pair_table_reserve(Arena *arena, PairTable *table, PairTableShape shape, size_t more,
                               taut_error *error) {
    /* A slot costs far more to fill, copy and look up than an entry costs to clear and add. */
    enum { ENTRIES_FOR_A_SLOT = 8, FEWEST_SLOTS = 1024 };
    PairTable old = *table;
    table->rows = shape.rows;
    table->columns = shape.columns;
    if (old.keys ? 2 * (old.used + more) <= old.sums.columns
                 : shape.rows <= old.sums.rows && shape.columns <= old.sums.columns)
        return TAUT_OK;
    size_t slots = FEWEST_SLOTS;
    while (slots < 2 * (old.used + more))
        slots *= 2;
    size_t entries = shape.rows * shape.columns;
    if (entries > shape.small && entries > ENTRIES_FOR_A_SLOT * slots) {
        table->keys = NEW(arena, uint32_t, slots);
        table->used = 0;
        TRY(arena_check(arena, error));
        TRY(matrix_new(arena, 1, slots, shape.precise, &table->sums, error));
    } else {
        Matrix room = old.keys ? (Matrix){0} : old.sums;
        table->keys = NULL;
        TRY(matrix_new(arena, side_for(shape.rows, room.rows),
                       side_for(shape.columns, room.columns), shape.precise, &table->sums, error));
    }
    for_each_pair(&old, copy_pair, table);
    return TAUT_OK;
}

static void count_as_used(PairTable *table, size_t pairs) {
    if (!table->keys)
        table->used = size_min(table->used + pairs, table->rows * table->columns);
}

void pair_table_add(PairTable *total, const PairTerms *added) {
    PairTable table = *total; /* copies, which stores to the sums cannot change */
    const PairTerms pairs = *added;
    double *high = table.sums.high;
    double *low = table.sums.low;
    for (size_t i = 0; !low && !table.keys && i < pairs.count; i++)
        high[(size_t)pairs.rows[i] * table.sums.stride + (size_t)pairs.columns[i]] += 1;
    for (size_t i = 0; !low && table.keys && i < pairs.count; i++)
        high[place_of(&table, (size_t)pairs.rows[i], (size_t)pairs.columns[i])] += 1;
    for (size_t i = 0; low && i < pairs.count; i++) {
        size_t at =
            place_of(&table, (size_t)pairs.rows[i], pairs.columns ? (size_t)pairs.columns[i] : 0);
        Dd sum = dd_sum(high[at], pairs.terms.high[i]);
        if (pairs.terms.low)
            sum = dd_sum(sum.high, low[at] + (sum.low + pairs.terms.low[i]));
        else
            sum.low += low[at];
        high[at] = sum.high;
        low[at] = sum.low;
    }
    count_as_used(&table, pairs.count);
    *total = table;
}

static void merge_pair(void *total, size_t row, size_t column, Dd sum) {
    const Matrix *sums = &((PairTable *)total)->sums;
    size_t at = place_of(total, row, column);
    Dd old = matrix_get(sums, 0, at);
    matrix_set(sums, 0, at, sums->low ? dd_add(old, sum) : dd(old.high + sum.high));
}

void pair_table_merge(PairTable *total, const PairTable *part) {
    if (!part->sums.high)
        return;
    if (!total->keys && !part->keys && !part->sums.low) {
        Matrix counts = matrix_part(&part->sums, 0, 0, part->rows, part->columns);
        matrix_add(&total->sums, &counts);
    } else {
        for_each_pair(part, merge_pair, total);
    }
    count_as_used(total, part->used);
}

Dd pair_table_get(const PairTable *table, size_t row, size_t column) {
    return table->keys ? matrix_get(&table->sums, 0, slot_of(table, key_of(row, column)))
                       : matrix_get(&table->sums, row, column);
}

typedef struct {
    uint64_t *bits;
    size_t columns;
} Occupancy;

static void occupy(void *context, size_t row, size_t column, Dd sum) {
    (void)sum;
    const Occupancy *occupancy = context;
    occupancy->bits[row / 64 * occupancy->columns + column] |= (uint64_t)1 << row % 64;
}

uint64_t *pair_table_occupancy(Arena *arena, const PairTable *table) {
    Occupancy occupancy = {NEW(arena, uint64_t, (table->rows / 64 + 1) * table->columns),
                           table->columns};
    if (occupancy.bits && table->keys)
        for_each_pair(table, occupy, &occupancy);
    for (size_t i = 0; occupancy.bits && !table->keys && i < table->rows; i++) {
        NumbersOut row = matrix_row(&table->sums, i);
        const double *low = row.low ? row.low : row.high;
        uint64_t *words = occupancy.bits + i / 64 * occupancy.columns;
        for (size_t j = 0; j < occupancy.columns; j++)
            words[j] |= (uint64_t)(fabs(row.high[j]) + fabs(low[j]) > 0) << i % 64;
    }
    return occupancy.bits;
}

void pair_table_transfer(Wire *wire, PairTable *table) {
    WIRE(wire, table->rows);
    WIRE(wire, table->columns);
    WIRE(wire, table->used);
    matrix_transfer(wire, &table->sums);
    WIRE_ARRAY(wire, table->keys, table->sums.columns);
}
