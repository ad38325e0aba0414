/* A field, as it is written, as the key of a cache. */
#pragma once

#include "kernels/scanning.h"
#include "table/levels.h"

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
