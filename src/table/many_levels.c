#include "table/many_levels.h"

#include "table/levels_parts.h"

enum { RUN = 128 };

/* Some of a run's cells, whose codes are not yet known. */
typedef struct {
    size_t count;
    uint8_t cells[RUN];
    Text labels[RUN];
    int32_t codes[RUN];
} Pending;

static void find_all(const Levels *levels, const Text *labels, size_t count, int32_t *codes) {
    const CodeTable *index = levels->index;
    LevelKey keys[RUN];
    size_t homes[RUN];
    if (!index) {
        memset(codes, LEVEL_MISSING, count * sizeof *codes);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        keys[i] = level_key(labels[i]);
        homes[i] = key_home(keys[i]) & (index->size - 1);
        __builtin_prefetch(&index->codes[homes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        codes[i] = code_table_get(index, homes[i]);
        if (codes[i] != LEVEL_MISSING)
            __builtin_prefetch(key_of_code(levels, (size_t)codes[i]));
    }
    for (size_t i = 0; i < count; i++)
        if (codes[i] != LEVEL_MISSING &&
            !keys_equal(*key_of_code(levels, (size_t)codes[i]), keys[i]))
            codes[i] = find_key(levels, index, keys[i]);
}

/* The monitor is held for about a microsecond, and sleeping for it would take many. */
static void enter_soon(Levels *levels) {
    enum { MOST_LOOKS = 20000 };
    for (int looks = 0; looks < MOST_LOOKS && levels->busy;)
        looks++;
    monitor_enter(&levels->monitor);
    levels->busy = true;
}

/* ---- Whole numbers -------------------------------------------------------------------------- */

/* The table's size if the number has no place in it. */
static inline size_t place_of_number(const CodeTable *table, double number) {
    double offset = number - table->first;
    if (!(offset >= 0 && offset < (double)(int64_t)table->size))
        return table->size;
    int64_t place = (int64_t)offset;
    return table->first + (double)place == number ? (size_t)place : table->size;
}

/* The table covers the numbers so far, with room on both sides, unless they are too far apart. */
static bool cover_number(Levels *levels, double number) {
    enum { MOST_PLACES_PER_LEVEL = 16, FREE_PLACES = 1 << 12 };
    const CodeTable *old = levels->by_number;
    if (old && place_of_number(old, number) < old->size)
        return true;
    levels->too_sparse_at = levels->count;
    if (!(fabs(number) < 1e15) || number != (double)(int64_t)number)
        return true;
    levels->least = !old || number < levels->least ? number : levels->least;
    levels->greatest = !old || number > levels->greatest ? number : levels->greatest;
    double span = levels->greatest - levels->least + 1;
    if (span > (double)(MOST_PLACES_PER_LEVEL * levels->count + FREE_PLACES))
        return true;
    levels->too_sparse_at = 0;
    CodeTable *table = code_table_new(levels, (size_t)(2 * span));
    if (!table)
        return false;
    table->first = levels->least - floor(span / 4);
    for (size_t at = 0; old && at < old->size; at++) {
        size_t place = place_of_number(table, old->first + (double)at);
        if (place < table->size)
            code_table_set(table, place, code_table_get(old, at));
    }
    levels->by_number = table;
    return true;
}

static bool may_be_covered(const Levels *levels, double number) {
    const CodeTable *table = levels->by_number;
    return !(table && place_of_number(table, number) < table->size) &&
           levels->too_sparse_at != levels->count;
}

/* `numbers` are those of the run's cells, or NULL. */
static taut_status intern_pending(Levels *levels, Pending *pending, const double *numbers,
                                  taut_error *error) {
    find_all(levels, pending->labels, pending->count, pending->codes);
    taut_status status = TAUT_OK;
    bool entered = false;
    for (size_t i = 0, count = pending->count; status == TAUT_OK && i < count; i++) {
        if (pending->labels[i].length == 0)
            pending->codes[i] = LEVEL_MISSING;
        bool is_new = pending->labels[i].length > 0 && pending->codes[i] == LEVEL_MISSING;
        if (!is_new && !(numbers && may_be_covered(levels, numbers[pending->cells[i]])))
            continue;
        if (!entered)
            enter_soon(levels);
        entered = true;
        status =
            levels_add(levels, pending->labels[i], levels->tolerant, &pending->codes[i], error);
        if (status == TAUT_OK && numbers && !cover_number(levels, numbers[pending->cells[i]]))
            status = FAIL_MEMORY(error);
    }
    if (entered) {
        levels->busy = false;
        monitor_leave(&levels->monitor);
    }
    return status;
}

/* A cell that repeats the one before it is marked so until that one has its code. */
enum { AS_BEFORE = -2 };

static void deliver(const Pending *pending, size_t count, int32_t *codes) {
    for (size_t i = 0; i < pending->count; i++)
        codes[pending->cells[i]] = pending->codes[i];
    for (size_t i = 1; i < count; i++)
        codes[i] = codes[i] == AS_BEFORE ? codes[i - 1] : codes[i];
}

/* Returns whether it knew them all. The first loop is place_of_number in a form that vectorises:
 * adding 2^52 leaves a small whole number in a double's low bits. */
static bool recall_numbers(const CodeTable *shared, const double *numbers, size_t count,
                           int32_t *codes) {
    const CodeTable table = shared ? *shared : (CodeTable){0};
    const double shift = 0x1p52 - table.first;
    uint64_t places[RUN];
    for (size_t i = 0; i < count; i++) {
        double shifted = numbers[i] + shift;
        shifted = shifted - shift == numbers[i] ? shifted : 0;
        memcpy(&places[i], &shifted, sizeof shifted);
    }
    int32_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = places[i] - UINT64_C(0x4330000000000000); /* the bits of 2^52 */
        codes[i] = place < table.size ? code_table_get(&table, (size_t)place) : LEVEL_MISSING;
        signs |= codes[i];
    }
    return signs >= 0;
}

static taut_status learn_numbers(Levels *levels, Numbers numbers, size_t count, int32_t *codes,
                                 taut_error *error) {
    char digits[RUN][DECIMAL_CAPACITY];
    Pending pending;
    pending.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (codes[i] != LEVEL_MISSING || isnan(numbers.high[i]))
            continue;
        Dd number = numbers_at(numbers, i);
        if (i > 0 && number.high == numbers.high[i - 1] &&
            number.low == numbers_at(numbers, i - 1).low) {
            codes[i] = AS_BEFORE;
            continue;
        }
        pending.cells[pending.count] = (uint8_t)i;
        pending.labels[pending.count++] = level_label_of_number(number, digits[i]);
    }
    TRY(intern_pending(levels, &pending, numbers.high, error));
    deliver(&pending, count, codes);
    CodeTable *table = levels->by_number;
    for (size_t i = 0; table && i < pending.count; i++) {
        size_t place = place_of_number(table, numbers.high[pending.cells[i]]);
        if (place < table->size)
            code_table_set(table, place, pending.codes[i]);
    }
    return TAUT_OK;
}

taut_status levels_of_numbers(Levels *levels, Numbers numbers, size_t count, int32_t *codes,
                              taut_error *error) {
    for (size_t first = 0; first < count; first += RUN) {
        size_t run = size_min(count - first, RUN);
        Numbers part = {numbers.high + first, numbers.low ? numbers.low + first : NULL};
        if (!recall_numbers(levels->by_number, part.high, run, codes + first))
            TRY(learn_numbers(levels, part, run, codes + first, error));
    }
    return TAUT_OK;
}

/* ---- Text ----------------------------------------------------------------------------------- */

static bool reads_as_itself(const LevelReader *reader, int32_t code) {
    size_t word = (uint32_t)code / 64;
    return word < reader->capacity && reader->bits[word] >> (uint32_t)code % 64 & 1;
}

static taut_status code_run(Levels *levels, LevelReader *reader, const LevelCells *cells,
                            size_t first, int32_t *codes, taut_error *error) {
    const Text *texts = cells->texts + first;
    size_t count = size_min(cells->count - first, RUN);
    Pending pending;
    pending.count = 0;
    find_all(levels, texts, count, codes);
    for (size_t i = 0; i < count; i++) {
        if (reads_as_itself(reader, codes[i]))
            continue;
        codes[i] = AS_BEFORE;
        if (i > 0 && text_equal(texts[i], texts[i - 1]))
            continue;
        pending.cells[pending.count] = (uint8_t)i;
        TRY(cells->read(cells->context, first + i, &pending.labels[pending.count++], error));
    }
    TRY(intern_pending(levels, &pending, NULL, error));
    deliver(&pending, count, codes);
    for (size_t i = 0; i < pending.count; i++) {
        size_t code = (size_t)pending.codes[i];
        if (pending.codes[i] == LEVEL_MISSING ||
            !text_equal(texts[pending.cells[i]], levels_label(levels, pending.codes[i])))
            continue;
        if (!RESERVE(reader->arena, reader->bits, reader->capacity, code / 64 + 1))
            return FAIL_MEMORY(error);
        reader->bits[code / 64] |= UINT64_C(1) << code % 64;
    }
    return TAUT_OK;
}

taut_status levels_of_cells(Levels *levels, LevelReader *reader, const LevelCells *cells,
                            int32_t *codes, taut_error *error) {
    for (size_t first = 0; first < cells->count; first += RUN)
        TRY(code_run(levels, reader, cells, first, codes + first, error));
    return TAUT_OK;
}
