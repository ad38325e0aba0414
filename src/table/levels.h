/* The distinct labels of a factor.
 *
 * All of a job's threads share one dictionary, so a code means the same in every state and states
 * merge without translation. Codes follow the order of arrival, which varies from run to run:
 * nothing that a user sees may depend on them. Only adding a label takes a lock. Each thread keeps
 * a LevelCache in front of the dictionary, unless that may be huge: see many_levels.h. */
#pragma once

#include "base/arena.h"
#include "base/dd.h"
#include "base/decimal.h"
#include "base/hash.h"
#include "base/wire.h"
#include "kernels/keys.h"

typedef struct Levels Levels;

enum { LEVEL_MISSING = -1, UNLIMITED_LEVELS = 1 << 27 };

/* A dictionary that ends with `arena`, or NULL. Passing `limit` is an error that cites `name`. */
Levels *levels_new(Arena *arena, const char *name, size_t limit);

/* For rows that are only to be predicted. Labels past the limit now share one code, and true and
 * false find their levels however they are spelt: see truth.h. */
void levels_tolerate_overflow(Levels *levels);

/* For a factor of a formula: passing the limit now suggests putting it after |. */
void levels_offer_absorbing(Levels *levels);

/* Whether its limit is UNLIMITED_LEVELS. It then never forgets a label. */
bool levels_are_unlimited(const Levels *levels);

/* These four are safe on any thread. A label is terminated, and lives as long as the dictionary. */
taut_status levels_intern(Levels *levels, Text label, int32_t *code, taut_error *error);
int32_t levels_find(Levels *levels, Text label); /* LEVEL_MISSING if absent */
Text levels_label(Levels *levels, int32_t code);
size_t levels_count(Levels *levels);

/* Forgets every code from `count` on, while no other thread uses the dictionary. No cache in
 * front of it may be used again. */
void levels_truncate(Levels *levels, size_t count);

/* Carries the labels from the code `first` on. Reading interns them, in order. */
taut_status levels_transfer(Wire *wire, Levels *levels, size_t first, taut_error *error);

/* The one label of a number used as a level, so that 2, 2.0 and 02 are the same. Integers keep all
 * their digits. */
Text level_label_of_number(Dd value, char out[DECIMAL_CAPACITY]);

LevelKey level_key_of_long(Text text);

/* Up to 15 bytes are held as they are, zero-padded, with their count in the last byte. Longer text
 * is held as a 120-bit hash. */
static inline LevelKey level_key(Text text) {
    if (text.length > LEVEL_KEY_BYTES)
        return level_key_of_long(text);
    return (LevelKey){text_word(text, 0), text_word(text, 8) | text.length * (1ULL << 56)};
}

/* One thread's memory of the codes that it was given: `LevelCache cache = {.arena = arena};` */
typedef struct {
    Arena *arena;
    LevelSlot *slots;
    size_t count, capacity; /* a power of two */
} LevelCache;

static inline LevelSlot *level_cache_slot(const LevelCache *cache, LevelKey key) {
    uint64_t mixed = KEY_MIXED(key.first, key.second);
    for (size_t at = (size_t)KEY_HASH(mixed);; at++) {
        LevelSlot *slot = &cache->slots[at & (cache->capacity - 1)];
        if (((slot->key.first ^ key.first) | (slot->key.second ^ key.second)) == 0 || !slot->used)
            return slot;
    }
}

static inline bool level_cache_find(const LevelCache *cache, LevelKey key, int32_t *code) {
    if (!cache->slots)
        return false;
    const LevelSlot *slot = level_cache_slot(cache, key);
    *code = slot->code;
    return slot->used;
}

/* Remembers a code, which may be LEVEL_MISSING, for a key that was not found. */
taut_status level_cache_add(LevelCache *cache, LevelKey key, int32_t code, taut_error *error);
