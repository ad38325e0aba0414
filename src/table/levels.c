#include "table/levels.h"

#include "base/system.h"
#include "table/truth.h"

struct Levels {
    Monitor monitor;
    Arena arena; /* its own, because it grows on any thread */
    const char *name;
    size_t limit;
    bool tolerant, can_be_absorbed;
    LevelCache codes;
    Text *labels;
    size_t count, capacity;
};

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
    levels->codes.arena = &levels->arena;
    return arena_defer(arena, levels_release, levels) ? levels : NULL;
}

void levels_tolerate_overflow(Levels *levels) {
    levels->tolerant = true;
}

void levels_offer_absorbing(Levels *levels) {
    levels->can_be_absorbed = true;
}

static taut_status append_label(Levels *levels, Text label, int32_t *code, taut_error *error) {
    const char *copy = arena_text(&levels->arena, label);
    if (!copy || !RESERVE(&levels->arena, levels->labels, levels->capacity, levels->count + 1))
        return FAIL_MEMORY(error);
    *code = (int32_t)levels->count;
    levels->labels[levels->count++] = (Text){copy, label.length};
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

static taut_status add_label(Levels *levels, LevelKey key, Text label, int32_t *code,
                             taut_error *error) {
    if (levels->count >= levels->limit)
        return overflow_code(levels, code, error);
    TRY(append_label(levels, label, code, error));
    return level_cache_add(&levels->codes, key, *code, error);
}

/* The level that spells the same truth in a word. */
static bool find_same_truth(const Levels *levels, Text label, int32_t *code) {
    Truth truth = truth_of_label(label);
    for (*code = 0; truth != NO_TRUTH && (size_t)*code < levels->count; ++*code)
        if (truth_of_word(levels->labels[*code]) == truth)
            return true;
    return false;
}

static taut_status intern(Levels *levels, Text label, bool any_spelling, int32_t *code,
                          taut_error *error) {
    LevelKey key = level_key(label);
    monitor_enter(&levels->monitor);
    bool known = level_cache_find(&levels->codes, key, code) ||
                 (any_spelling && find_same_truth(levels, label, code));
    taut_status status = known ? TAUT_OK : add_label(levels, key, label, code, error);
    monitor_leave(&levels->monitor);
    return status;
}

taut_status levels_intern(Levels *levels, Text label, int32_t *code, taut_error *error) {
    return intern(levels, label, levels->tolerant, code, error);
}

int32_t levels_find(Levels *levels, Text label) {
    LevelKey key = level_key(label);
    int32_t code = 0;
    monitor_enter(&levels->monitor);
    bool found = level_cache_find(&levels->codes, key, &code);
    monitor_leave(&levels->monitor);
    return found ? code : LEVEL_MISSING;
}

Text levels_label(Levels *levels, int32_t code) {
    monitor_enter(&levels->monitor);
    Text label = levels->labels[code];
    monitor_leave(&levels->monitor);
    return label;
}

size_t levels_count(Levels *levels) {
    monitor_enter(&levels->monitor);
    size_t count = levels->count;
    monitor_leave(&levels->monitor);
    return count;
}

void levels_truncate(Levels *levels, size_t count) {
    monitor_enter(&levels->monitor);
    LevelCache *codes = &levels->codes;
    if (count < levels->count) {
        levels->count = count;
        /* Open addressing cannot simply lose an entry, so those that stay are entered anew. */
        codes->count = count < levels->limit ? count : levels->limit;
        for (size_t slot = 0; slot < codes->capacity; slot++)
            codes->slots[slot] = (LevelSlot){0};
        for (size_t code = 0; code < codes->count; code++) {
            LevelKey key = level_key(levels->labels[code]);
            *level_cache_slot(codes, key) = (LevelSlot){key, (int32_t)code, true};
        }
    }
    monitor_leave(&levels->monitor);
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
