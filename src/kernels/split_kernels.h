/* The kernels of algebra.h that make rows' keys, and choose and gather rows by them. */
#pragma once

#include "base/hash.h"
#include "kernels/algebra.h"
#include "kernels/lanes.h"

static void hash_rows_kernel(uint64_t seed, int64_t first_row, size_t length, double *out) {
    for (size_t i = 0; i < length; i++)
        out[i] = hash_to_unit(hash_number(seed, (uint64_t)first_row + i));
}

KERNEL_INLINE LaneMask lanes_inside(Lanes key, Interval interval) {
    return interval.outside ? (key < interval.from) | (key >= interval.to)
                            : (key >= interval.from) & (key < interval.to);
}

#ifdef KERNEL_SET_AVX512

enum { SELECTED_AT_ONCE = 32 };

/* Writes first + i for each bit i that is set, and counts them. It may fill the whole step. */
KERNEL_INLINE size_t list_places(uint32_t bits, size_t first, uint16_t *out) {
    typedef uint16_t Places __attribute__((vector_size(SELECTED_AT_ONCE * sizeof(uint16_t))));
    const Places every = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                          16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi16(bits, (__m512i)(every + (uint16_t)first)));
    return (size_t)__builtin_popcount(bits);
}

#else

enum { SELECTED_AT_ONCE = 8 };

KERNEL_INLINE size_t list_places(uint32_t bits, size_t first, uint16_t *out) {
    enum { NIBBLE = 4 };
    /* The places of each nibble's set bits, then how many there are. */
    typedef uint16_t Places __attribute__((vector_size(NIBBLE * sizeof(uint16_t))));
    static const Places places[] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                    {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                    {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    size_t count = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < SELECTED_AT_ONCE; at += NIBBLE, bits >>= NIBBLE) {
        Places chosen = places[bits & 15] + (uint16_t)(first + at);
        memcpy(out + count, &chosen, sizeof chosen);
        count += counts[bits & 15];
    }
    return count;
}

#endif

static size_t select_kernel(const double *keys, Interval interval, size_t length, uint16_t *out) {
    size_t count = 0;
    size_t at = 0;
    for (; at + SELECTED_AT_ONCE <= length; at += SELECTED_AT_ONCE) {
        uint32_t bits = 0;
#pragma GCC unroll 4
        for (size_t lane = 0; lane < SELECTED_AT_ONCE; lane += LANES)
            bits |= lanes_bits(lanes_inside(lanes_load(keys + at + lane), interval)) << lane;
        count += list_places(bits, at, out + count);
    }
    for (; at < length; at++) {
        out[count] = (uint16_t)at;
        count += lanes_bits(lanes_inside(lanes_all(keys[at]), interval)) & 1;
    }
    return count;
}

/* Where most rows are gathered, eight of them nearly always lie within sixteen, and AVX-512 takes
 * them from those in one permutation. */
static void gather_kernel(const double *values, const uint16_t *rows, size_t count, double centre,
                          double *out) {
    size_t at = 0;
#if defined(KERNEL_SET_AVX512) && !defined(TAUT_EMULATE_AVX512)
    for (; at + 2 * (size_t)LANES <= count; at += LANES) {
        const double *first = values + rows[at];
        if (rows[at + LANES - 1] - rows[at] >= 2 * LANES) {
            for (size_t i = at; i < at + LANES; i++)
                out[i] = values[rows[i]] - centre;
            continue;
        }
        __m512i places =
            _mm512_cvtepu16_epi64(_mm_loadu_si128((const void *)(rows + at))) - rows[at];
        lanes_store(out + at,
                    _mm512_permutex2var_pd(lanes_load(first), places, lanes_load(first + LANES)) -
                        centre);
    }
#endif
    for (; at < count; at++)
        out[at] = values[rows[at]] - centre;
}

static void weigh_kernel(const double *keys, Interval interval, const double *weights,
                         size_t length, double *out) {
    for (size_t at = 0; at < length; at += LANES) {
        Lanes key = lanes_load_some(keys + at, length - at);
        Lanes weight = weights ? lanes_load_some(weights + at, length - at) : lanes_all(1);
        lanes_store_some(out + at, lanes_keep(lanes_inside(key, interval), weight), length - at);
    }
}
