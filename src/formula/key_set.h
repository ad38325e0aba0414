/* A set of byte strings that remembers the order of arrival. A zeroed KeySet is empty. */
#pragma once

#include "base/arena.h"

typedef struct {
    Text *keys; /* borrowed */
    size_t count, capacity;
    uint32_t *slots; /* 2 * capacity of them, by hash: an index into `keys` plus 1, or 0 */
} KeySet;

/* The key's index, or `count` if it is absent. */
size_t key_set_find(const KeySet *set, Text key);

/* Appends a key that is absent. False if memory runs out. */
bool key_set_add(KeySet *set, Arena *arena, Text key);
