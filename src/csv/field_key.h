/* A field, as it is written, as the key of a cache. */
#pragma once

#include "kernels/scanning.h"
#include "table/levels.h"

/* Like level_key, but a long field has the hash that the kernels give it. */
static inline LevelKey field_key(Text field) {
    return field.length > LEVEL_KEY_BYTES ? long_field_key(field) : level_key(field);
}
