/* Hashes for tables and for seeded splits. Changing them changes which rows a seed holds out. */
#pragma once

#include "base/text_words.h"

/* SplitMix64's finaliser: a bijection in which every input bit affects every output bit. */
static inline uint64_t hash_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31);
}

static inline uint64_t hash_number(uint64_t seed, uint64_t number) {
    return hash_mix(hash_mix(seed) + (number + 1) * 0x9E3779B97F4A7C15U);
}

static inline uint64_t hash_text(uint64_t seed, Text text) {
    uint64_t hash = hash_number(seed, text.length);
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= text.length; at += sizeof word) {
        memcpy(&word, text.bytes + at, sizeof word);
        hash = hash_mix(hash ^ word);
    }
    /* The last bytes count as a number, the first being its highest. */
    uint64_t rest = __builtin_bswap64(text_word(text, at)) >> 8 >> 8 * (7 - (text.length - at));
    return hash_mix(hash ^ rest);
}

/* Uniform on [0, 1). */
static inline double hash_to_unit(uint64_t hash) {
    return (double)(int64_t)(hash >> 11) * 0x1p-53;
}
