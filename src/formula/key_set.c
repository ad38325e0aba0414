#include "formula/key_set.h"

#include "base/hash.h"

enum { FIRST_CAPACITY = 8 };

/* The slot that holds `key`, or the free one where it belongs. */
static uint32_t *probe(const KeySet *set, Text key) {
    size_t mask = 2 * set->capacity - 1;
    size_t at = (size_t)hash_text(0, key) & mask;
    while (set->slots[at] && !text_equal(set->keys[set->slots[at] - 1], key))
        at = (at + 1) & mask;
    return &set->slots[at];
}

size_t key_set_find(const KeySet *set, Text key) {
    uint32_t slot = set->count ? *probe(set, key) : 0;
    return slot ? slot - 1 : set->count;
}

static void append(KeySet *set, Text key) {
    *probe(set, key) = (uint32_t)set->count + 1;
    set->keys[set->count++] = key;
}

bool key_set_add(KeySet *set, Arena *arena, Text key) {
    if (set->count == set->capacity) {
        size_t capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
        KeySet larger = {.keys = NEW(arena, Text, capacity),
                         .capacity = capacity,
                         .slots = NEW(arena, uint32_t, 2 * capacity)};
        if (!larger.keys || !larger.slots)
            return false;
        for (size_t i = 0; i < set->count; i++)
            append(&larger, set->keys[i]);
        *set = larger;
    }
    append(set, key);
    return true;
}
