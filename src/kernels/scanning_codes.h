/* Looks fields up in a hash table, one in each lane and without branches. Each step is done for the
 * whole tile before the next, so that waits for memory overlap. */
#pragma once

#include "base/sizes.h"
#include "kernels/scanning_affixes.h"

typedef struct {
    uint64_t firsts[TILE_FIELDS], seconds[TILE_FIELDS];
    uint64_t offsets[TILE_FIELDS]; /* in bytes, of the first slot to try */
} KeyTile;

/* Makes the keys of csv/field_key.h, and returns a bit for each field that is too long for that.
 * The field `last` stands in for any after it. */
KERNEL_INLINE unsigned gather_keys(Fields fields, size_t i, size_t last, KeyTile *tile) {
    typedef int8_t Counts __attribute__((vector_size(sizeof(Words))));
    const void *starts[LANES];
    Words both = {0};
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++) {
        const uint32_t *bounds = fields.bounds + size_min(i + lane, last) * fields.stride;
        starts[lane] = fields.bytes + bounds[0] + 1;
        both[lane] = word_at(bounds);
    }
    WordPairs text = words_gather_pairs(starts);
    Words lengths = (both >> 32) - (both & UINT32_MAX) - 1;
    Counts counts = (Counts)words_spread(lengths);
    Counts places = (Counts)((Words){0} + UINT64_C(0x0706050403020100));
    words_store(&tile->firsts[i], text.first & (Words)(counts > places));
    words_store(&tile->seconds[i], (text.second & (Words)(counts > places + 8)) | lengths << 56);
    return lanes_bits((LaneMask)words_negative(LEVEL_KEY_BYTES - lengths));
}

_Static_assert(offsetof(LevelSlot, used) == offsetof(LevelSlot, code) + 4, "they load as a word");

/* Returns a bit for each lane whose slot holds its key. */
KERNEL_INLINE unsigned try_slots(const KeyTile *tile, size_t i, const LevelSlot *slots,
                                 int32_t *codes) {
    typedef int32_t Codes __attribute__((vector_size(LANES * sizeof(int32_t))));
    const void *tried[LANES];
    Words rest = {0}; /* the code, and above it whether the slot is used */
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++) {
        tried[lane] = (const char *)slots + tile->offsets[i + lane];
        rest[lane] = word_at((const char *)tried[lane] + offsetof(LevelSlot, code));
    }
    WordPairs keys = words_gather_pairs(tried);
    Codes found = __builtin_convertvector(rest, Codes);
    memcpy(codes + i, &found, sizeof found);
    Words differing = (keys.first ^ words_load(&tile->firsts[i])) |
                      (keys.second ^ words_load(&tile->seconds[i])) | (~rest & UINT64_C(1) << 32);
    return lanes_bits((LaneMask)words_equal(differing, (Words){0}));
}

static uint64_t find_codes(const Fields *given, const LevelSlot *slots, size_t capacity,
                           int32_t *codes) {
    const Fields fields = *given;
    _Alignas(Lanes) KeyTile tile;
    uint64_t long_fields = 0;
    size_t i = 0;
    for (; i + LANES <= fields.count; i += LANES)
        long_fields |= (uint64_t)gather_keys(fields, i, SIZE_MAX, &tile) << i;
    if (i < fields.count)
        long_fields |= (uint64_t)gather_keys(fields, i, fields.count - 1, &tile) << i;
    for (long_fields &= every_field(given); long_fields; long_fields &= long_fields - 1) {
        i = (size_t)__builtin_ctzll(long_fields);
        ByteRange span = field_span(&fields, i);
        LevelKey key = long_field_key((Text){span.start, (size_t)(span.end - span.start)});
        tile.firsts[i] = key.first;
        tile.seconds[i] = key.second;
    }
    /* The compiler knows whether vectors multiply whole words faster than one at a time. */
    for (i = 0; i < (fields.count + LANES - 1) / LANES * LANES; i++) {
        uint64_t mixed = KEY_MIXED(tile.firsts[i], tile.seconds[i]);
        tile.offsets[i] = (KEY_HASH(mixed) & (capacity - 1)) * sizeof *slots;
    }
    uint64_t found = 0;
    for (i = 0; i < fields.count; i += LANES)
        found |= (uint64_t)try_slots(&tile, i, slots, codes) << i;
    return every_field(given) & ~found;
}
