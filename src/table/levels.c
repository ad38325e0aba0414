#include "table/levels_parts.h"

#include "table/truth.h"

static void levels_release(void *object) {
    Levels *levels = object;
    arena_free(&levels->arena);
    monitor_destroy(&levels->monitor);
}

Levels *levels_new(Arena *arena, const char *name, size_t limit) {
    Levels *levels = NEW(arena, Levels, 1);
    const char *own_name = arena_string(arena, name);
    if (!levels || !own_name)
        return NULL;
    monitor_init(&levels->monitor);
    levels->name = own_name;
    levels->limit = limit < INT32_MAX ? limit : INT32_MAX - 1;
    return arena_defer(arena, levels_release, levels) ? levels : NULL;
}

void levels_tolerate_overflow(Levels *levels) {
    levels->tolerant = true;
}

void levels_offer_absorbing(Levels *levels) {
    levels->can_be_absorbed = true;
}

bool levels_are_unlimited(const Levels *levels) {
    return levels->limit == UNLIMITED_LEVELS;
}

/* A key holds a short label, and the zeros after it. */
static bool holds_label(LevelKey key) {
    return key.second >> 56 < LEVEL_KEY_BYTES;
}

static taut_status append_label(Levels *levels, Text label, int32_t *code, taut_error *error) {
    Arena *arena = &levels->arena;
    LevelKey key = level_key(label);
    size_t count = atomic_load_explicit(&levels->count, memory_order_relaxed);
    SegmentPlace at = segment_place(count);
    if (!levels->keys[at.segment] &&
        !(levels->keys[at.segment] = NEW_RAW(arena, LevelKey, at.segment_size)))
        return FAIL_MEMORY(error);
    if (!holds_label(key)) {
        Text **labels = &levels->long_labels[at.segment];
        const char *copy = arena_text(arena, label);
        if (!copy || (!*labels && !(*labels = NEW_RAW(arena, Text, at.segment_size))))
            return FAIL_MEMORY(error);
        (*labels)[at.offset] = (Text){copy, label.length};
    }
    levels->keys[at.segment][at.offset] = key;
    atomic_store_explicit(&levels->count, count + 1, memory_order_release);
    *code = (int32_t)count;
    return TAUT_OK;
}

static void index_code(const Levels *levels, CodeTable *index, size_t code) {
    size_t at = key_home(*key_of_code(levels, code));
    while (code_table_get(index, at & (index->size - 1)) != LEVEL_MISSING)
        at++;
    code_table_set(index, at & (index->size - 1), (int32_t)code);
}

static void index_codes(const Levels *levels, CodeTable *index) {
    enum { AHEAD = 16 };
    size_t count = size_min(levels->count, levels->limit);
    for (size_t code = 0; code < count; code++) {
        size_t later = key_home(*key_of_code(levels, size_min(code + AHEAD, count - 1)));
        __builtin_prefetch(&index->codes[later & (index->size - 1)]);
        index_code(levels, index, code);
    }
}

CodeTable *code_table_new(Levels *levels, size_t size) {
    CodeTable *table = NEW(&levels->arena, CodeTable, 1);
    if (table)
        *table = (CodeTable){size, 0, NEW(&levels->arena, _Atomic uint32_t, size)};
    return table && table->codes ? table : NULL;
}

static taut_status make_room_in_index(Levels *levels, taut_error *error) {
    enum { FIRST_SIZE = 64, FIRST_DOUBLED = 1 << 20 };
    CodeTable *index = levels->index;
    if (index && 2 * levels->count < index->size)
        return TAUT_OK;
    size_t size = index ? index->size * (index->size < FIRST_DOUBLED ? 4 : 2) : FIRST_SIZE;
    if (!(index = code_table_new(levels, size)))
        return FAIL_MEMORY(error);
    index_codes(levels, index);
    levels->index = index;
    return TAUT_OK;
}

static taut_status overflow_code(Levels *levels, int32_t *code, taut_error *error) {
    if (!levels->tolerant && levels->can_be_absorbed)
        return FAIL(error, TAUT_BAD_DATA,
                    "\"%s\" has more than %s distinct values, too many for a factor\n"
                    "to fit its effects without listing them, put it after a bar: y ~ x | %s",
                    levels->name, grouped((int64_t)levels->limit).text, levels->name);
    if (!levels->tolerant)
        return FAIL(error, TAUT_BAD_DATA,
                    "\"%s\" has more than %s distinct values, too many for a factor\n"
                    "leave it out of the formula, or put its values into fewer groups",
                    levels->name, grouped((int64_t)levels->limit).text);
    *code = (int32_t)levels->limit;
    return levels->count > levels->limit ? TAUT_OK
                                         : append_label(levels, text_of("(others)"), code, error);
}

/* The level that spells the same truth in a word. */
static bool find_same_truth(Levels *levels, Text label, int32_t *code) {
    Truth truth = truth_of_label(label);
    for (*code = 0; truth != NO_TRUTH && (size_t)*code < levels->count; ++*code)
        if (truth_of_word(levels_label(levels, *code)) == truth)
            return true;
    return false;
}

taut_status levels_add(Levels *levels, Text label, bool any_spelling, int32_t *code,
                       taut_error *error) {
    *code = levels_find(levels, label);
    if (*code != LEVEL_MISSING || (any_spelling && find_same_truth(levels, label, code)))
        return TAUT_OK;
    if (levels->count >= levels->limit)
        return overflow_code(levels, code, error);
    TRY(make_room_in_index(levels, error));
    TRY(append_label(levels, label, code, error));
    index_code(levels, levels->index, (size_t)*code);
    return TAUT_OK;
}

static taut_status intern(Levels *levels, Text label, bool any_spelling, int32_t *code,
                          taut_error *error) {
    *code = levels_find(levels, label);
    if (*code != LEVEL_MISSING)
        return TAUT_OK;
    monitor_enter(&levels->monitor);
    taut_status status = levels_add(levels, label, any_spelling, code, error);
    monitor_leave(&levels->monitor);
    return status;
}

taut_status levels_intern(Levels *levels, Text label, int32_t *code, taut_error *error) {
    return intern(levels, label, levels->tolerant, code, error);
}

int32_t levels_find(Levels *levels, Text label) {
    return find_key(levels, levels->index, level_key(label));
}

Text levels_label(Levels *levels, int32_t code) {
    SegmentPlace at = segment_place((size_t)code);
    const LevelKey *key = &levels->keys[at.segment][at.offset];
    return holds_label(*key) ? (Text){(const char *)key, (size_t)(key->second >> 56)}
                             : levels->long_labels[at.segment][at.offset];
}

size_t levels_count(Levels *levels) {
    return levels->count;
}

void levels_truncate(Levels *levels, size_t count) {
    if (count >= levels->count || levels_are_unlimited(levels))
        return;
    levels->count = count;
    /* Open addressing cannot simply lose an entry, so those that stay are entered anew. */
    CodeTable *index = levels->index;
    for (size_t at = 0; index && at < index->size; at++)
        code_table_set(index, at, LEVEL_MISSING);
    index_codes(levels, index);
}

taut_status levels_transfer(Wire *wire, Levels *levels, size_t first, taut_error *error) {
    size_t end = levels_count(levels);
    WIRE(wire, end);
    for (size_t i = first; i < end; i++) {
        Text label = wire->reading ? text_of("") : levels_label(levels, (int32_t)i);
        WIRE(wire, label.length);
        WIRE_ARRAY(wire, label.bytes, label.length);
        TRY(wire_check(wire, error));
        int32_t code = 0;
        if (wire->reading)
            TRY(intern(levels, label, false, &code, error));
    }
    return wire_check(wire, error);
}

/* ---- Labels and keys ------------------------------------------------------------------------ */

Text level_label_of_number(Dd value, char out[DECIMAL_CAPACITY]) {
    /* Two doubles hold every integer below this. */
    const double exact_below = 1e30;
    bool small = fabs(value.high) < 0x1p53;
    if (small ? value.high != (double)(int64_t)value.high : !(fabs(value.high) < exact_below))
        return (Text){out, decimal_write(value.high, out)};

    __int128 whole = small ? (int64_t)value.high : (__int128)value.high + (int64_t)rint(value.low);
    char digits[DECIMAL_CAPACITY];
    char *first = digits + sizeof digits;
    *--first = '\0';
    unsigned __int128 wide = (unsigned __int128)(whole < 0 ? -whole : whole);
    for (; wide > UINT64_MAX; wide /= 10)
        *--first = (char)('0' + (int)(wide % 10));
    uint64_t rest = (uint64_t)wide;
    do {
        *--first = (char)('0' + (int)(rest % 10));
        rest /= 10;
    } while (rest);
    if (whole < 0)
        *--first = '-';
    size_t size = (size_t)(digits + sizeof digits - first);
    return (Text){memcpy(out, first, size), size - 1};
}

LevelKey level_key_of_long(Text text) {
    return (LevelKey){hash_text(1, text), hash_text(2, text) | (uint64_t)UINT8_MAX << 56};
}

/* ---- Caches --------------------------------------------------------------------------------- */

static bool cache_grow(LevelCache *cache) {
    enum { FIRST_CAPACITY = 64 };
    LevelCache grown = *cache;
    grown.capacity = cache->capacity ? 2 * cache->capacity : FIRST_CAPACITY;
    grown.slots = NEW(cache->arena, LevelSlot, grown.capacity);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < cache->capacity; i++)
        if (cache->slots[i].used)
            *level_cache_slot(&grown, cache->slots[i].key) = cache->slots[i];
    *cache = grown;
    return true;
}

/* A second probe is a mispredicted branch, so a table stays sparse while it fits in a CPU's cache.
 * Beyond that, memory matters more. */
static bool cache_is_full(const LevelCache *cache) {
    enum { MOST_SPARSE_SLOTS = 1 << 13 };
    return cache->count >= cache->capacity / (cache->capacity < MOST_SPARSE_SLOTS ? 8 : 2);
}

taut_status level_cache_add(LevelCache *cache, LevelKey key, int32_t code, taut_error *error) {
    if (cache_is_full(cache) && !cache_grow(cache))
        return FAIL_MEMORY(error);
    *level_cache_slot(cache, key) = (LevelSlot){key, code, true};
    cache->count++;
    return TAUT_OK;
}
