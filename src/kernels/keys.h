/* Keys that stand for cells, and the slots of the hash tables that give them codes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stands for a raw cell, or for any other value that determines a level. */
typedef struct {
    uint64_t first, second;
} LevelKey;

enum { LEVEL_KEY_BYTES = 15 };

typedef struct {
    LevelKey key;
    int32_t code;
    bool used;
} LevelSlot;

/* The two steps to the first slot that a key tries. They serve for one key, or one in each lane. */
#define KEY_MIXED(first, second) (((first) ^ (second)*0xBF58476D1CE4E5B9U) * 0x9E3779B97F4A7C15U)
#define KEY_HASH(mixed) (((mixed) ^ (mixed) >> 32) * 0x94D049BB133111EBU >> 36)
