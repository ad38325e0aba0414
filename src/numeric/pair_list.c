#include "numeric/pair_list.h"

#include "base/sizes.h"

/* Into `spare`. The terms of a row keep their order. */
static void sort_by_row(const PairList *sums, size_t *next, size_t rows) {
    const PairTerm *terms = sums->terms;
    for (size_t i = 0; i < sums->count; i++)
        next[terms[i].row + 1]++;
    for (size_t row = 0; row < rows; row++)
        next[row + 1] += next[row];
    for (size_t i = 0, count = sums->count; i < count; i++)
        sums->spare[next[terms[i].row]++] = terms[i];
}

/* From `spare`. `latest` has, for each column, where its last sum is, counted from 1. */
static void add_up_pairs(PairList *sums, size_t *latest) {
    PairTerm *totals = sums->terms;
    size_t count = 0;
    size_t row_start = 0;
    for (const PairTerm *term = sums->spare, *end = term + sums->count; term < end; term++) {
        if (count > 0 && term->row != totals[count - 1].row)
            row_start = count;
        if (latest[term->column] <= row_start) {
            totals[count++] = *term;
            latest[term->column] = count;
            continue;
        }
        Dd *total = &totals[latest[term->column] - 1].value;
        *total = sums->precise ? dd_add(*total, term->value) : dd(total->high + term->value.high);
    }
    sums->count = count;
}

taut_status pair_list_settle(PairList *sums, size_t rows, taut_error *error) {
    if (sums->count == 0)
        return TAUT_OK;
    Arena scratch = {0};
    size_t *next = NEW(&scratch, size_t, rows + 1);
    size_t *latest = NEW(&scratch, size_t, sums->columns);
    taut_status status = arena_check(&scratch, error);
    if (status == TAUT_OK) {
        sort_by_row(sums, next, rows);
        add_up_pairs(sums, latest);
    }
    arena_free(&scratch);
    return status;
}

static taut_status grow(PairList *sums, size_t capacity, taut_error *error) {
    Arena *room = arena_child(sums->arena);
    PairTerm *terms = room ? NEW_RAW(room, PairTerm, capacity) : NULL;
    PairTerm *spare = room ? NEW_RAW(room, PairTerm, capacity) : NULL;
    sums->arena->failed |= !terms || !spare;
    if (!terms || !spare)
        return FAIL_MEMORY(error);
    if (sums->count > 0)
        memcpy(terms, sums->terms, sums->count * sizeof *terms);
    if (sums->room)
        arena_free(sums->room);
    sums->room = room;
    sums->terms = terms;
    sums->spare = spare;
    sums->capacity = capacity;
    return TAUT_OK;
}

/* The more room there is, the less often the same sums are sorted again. */
taut_status pair_list_reserve(PairList *sums, size_t more, size_t rows, taut_error *error) {
    enum { LEAST_CAPACITY = 1 << 13, GROWTH = 4 };
    if (sums->count + more <= sums->capacity)
        return TAUT_OK;
    TRY(pair_list_settle(sums, rows, error));
    size_t needed = sums->count + more;
    if (2 * needed <= sums->capacity)
        return TAUT_OK;
    return grow(sums, size_max(GROWTH * needed, LEAST_CAPACITY), error);
}

void pair_list_transfer(Wire *wire, PairList *sums) {
    WIRE(wire, sums->columns);
    WIRE(wire, sums->precise);
    WIRE(wire, sums->count);
    WIRE_ARRAY(wire, sums->terms, sums->count);
    if (wire->reading) {
        sums->arena = wire->arena;
        wire->failed = wire->failed || grow(sums, sums->count, &(taut_error){0});
    }
}
