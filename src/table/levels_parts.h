/* What levels.c and many_levels.c share. Readers take no lock: nothing that they can reach ever
 * moves, and a table that is outgrown stays where it was. */
#pragma once

#include "base/system.h"
#include "table/levels.h"

#include <stdatomic.h>

typedef struct {
    size_t size;
    double first;            /* in a table by number: the one at its start */
    _Atomic uint32_t *codes; /* each plus 1 */
} CodeTable;

/* Keys lie in segments, each twice the size of the last. */
enum { FIRST_SEGMENT_BITS = 4, SEGMENT_COUNT = 32 - FIRST_SEGMENT_BITS };

struct Levels {
    const char *name;
    size_t limit;
    bool tolerant, can_be_absorbed;
    _Atomic(CodeTable *) index;     /* by the hash of a key; or NULL */
    _Atomic(CodeTable *) by_number; /* remembers some whole numbers' codes; or NULL */
    LevelKey *keys[SEGMENT_COUNT];
    Text *long_labels[SEGMENT_COUNT]; /* for the keys that do not hold theirs */

    /* These change with every new label */
    atomic_size_t count;
    atomic_bool busy;            /* a hint that the monitor is taken */
    atomic_size_t too_sparse_at; /* the count when a number last could not be given a place */
    Monitor monitor;
    Arena arena;            /* its own, because it grows on any thread */
    double least, greatest; /* of the whole numbers that had no place in the table */
};

typedef struct {
    size_t segment, segment_size, offset;
} SegmentPlace;

static inline SegmentPlace segment_place(size_t code) {
    uint32_t shifted = (uint32_t)code + (1U << FIRST_SEGMENT_BITS);
    size_t bits = 31 - (size_t)__builtin_clz(shifted);
    size_t size = (size_t)1 << bits;
    return (SegmentPlace){bits - FIRST_SEGMENT_BITS, size, shifted - size};
}

static inline const LevelKey *key_of_code(const Levels *levels, size_t code) {
    SegmentPlace at = segment_place(code);
    return &levels->keys[at.segment][at.offset];
}

static inline int32_t code_table_get(const CodeTable *table, size_t at) {
    return (int32_t)atomic_load_explicit(&table->codes[at], memory_order_acquire) - 1;
}

static inline void code_table_set(CodeTable *table, size_t at, int32_t code) {
    atomic_store_explicit(&table->codes[at], (uint32_t)(code + 1), memory_order_release);
}

static inline size_t key_home(LevelKey key) {
    uint64_t mixed = KEY_MIXED(key.first, key.second);
    return (size_t)KEY_HASH(mixed);
}

static inline bool keys_equal(LevelKey a, LevelKey b) {
    return ((a.first ^ b.first) | (a.second ^ b.second)) == 0;
}

static inline int32_t find_key(const Levels *levels, const CodeTable *index, LevelKey key) {
    for (size_t at = key_home(key); index; at++) {
        int32_t code = code_table_get(index, at & (index->size - 1));
        if (code == LEVEL_MISSING || keys_equal(*key_of_code(levels, (size_t)code), key))
            return code;
    }
    return LEVEL_MISSING;
}

/* These two are called inside the monitor. The first gives an empty table, or NULL. */
CodeTable *code_table_new(Levels *levels, size_t size);
taut_status levels_add(Levels *levels, Text label, bool any_spelling, int32_t *code,
                       taut_error *error);
