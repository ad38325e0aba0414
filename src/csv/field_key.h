/* A field, as it is written, as the key of a cache. */
#pragma once

#include "kernels/scanning.h"
#include "table/levels.h"

static inline uint64_t fold_product(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Two independent hashes. The last step may overlap the one before. */
static inline LevelKey long_field_key(Text field) {
    LevelKey key = {0x9E3779B97F4A7C15U * field.length, 0xD6E8FEB86659FD93U * field.length};
    for (size_t at = 0; at < field.length; at += 16) {
        const char *step = field.bytes + (at + 16 <= field.length ? at : field.length - 16);
        uint64_t a = word_at(step);
        uint64_t b = word_at(step + 8);
        key.first = fold_product(a ^ 0xBF58476D1CE4E5B9U, b ^ key.first);
        key.second = fold_product(b ^ 0x94D049BB133111EBU, a ^ key.second);
    }
    key.second |= UINT64_C(1) << 63;
    return key;
}

/* Like level_key, and much faster because a field may be read past its end. */
static inline LevelKey field_key(Text field) {
    static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    if (field.length > LEVEL_KEY_BYTES)
        return long_field_key(field);
    const char *mask = (const char *)&masks[2] - field.length;
    return (LevelKey){word_at(field.bytes) & word_at(mask),
                      (word_at(field.bytes + 8) & word_at(mask + 8)) | (uint64_t)field.length
                                                                           << 56};
}
