/* 32 bytes with AVX2. See bytes.h. */
#pragma once

#include "kernels/intrinsics.h"

KERNEL_INLINE uint64_t block_find(const char *block, char a, char b, char c) {
    uint64_t bits = 0;
#pragma GCC unroll 16
    for (int at = 0; at < 64; at += 32) {
        Bytes found = bytes_find(block + at, a, b, c);
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)found) << at;
    }
    return bits;
}

KERNEL_INLINE Words words_equal(Words a, Words b) {
    return (Words)(a == b);
}

KERNEL_INLINE Words words_spread(Words words) {
    const Words lowest = {0, EVERY_BYTE(8), 0, EVERY_BYTE(8)};
    return (Words)_mm256_shuffle_epi8((__m256i)words, (__m256i)lowest);
}

KERNEL_INLINE Words words_sum_bytes(Words words) {
    return (Words)_mm256_sad_epu8((__m256i)words, _mm256_setzero_si256());
}

KERNEL_INLINE Words words_decimal(Words words) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)words, _mm256_set1_epi16(10 | 1 << 8));
    __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(100 | 1 << 16));
    return (Words)_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + ((Words)fours >> 32);
}

/* For each value of a byte, the indices of its set bits: one in each byte of a word, in order. */
#define PLACE(b, i) ((uint64_t)((b) >> (i)&1) * (i) << 8 * __builtin_popcount((b) % (1 << (i))))
#define LIST(b)                                                                                    \
    (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) |           \
     PLACE(b, 7))
#define LISTS_4(b) LIST(b), LIST((b) + 1), LIST((b) + 2), LIST((b) + 3)
#define LISTS_16(b) LISTS_4(b), LISTS_4((b) + 4), LISTS_4((b) + 8), LISTS_4((b) + 12)
#define LISTS_64(b) LISTS_16(b), LISTS_16((b) + 16), LISTS_16((b) + 32), LISTS_16((b) + 48)
static const uint64_t set_bit_indices[256] = {LISTS_64(0), LISTS_64(64), LISTS_64(128),
                                              LISTS_64(192)};
#undef LISTS_64
#undef LISTS_16
#undef LISTS_4
#undef LIST
#undef PLACE

/* Takes the same time for any number of bits, so there is no branch to mispredict. */
KERNEL_INLINE void bits_list(uint64_t bits, uint32_t base, uint32_t *out) {
    __m256i bases = _mm256_set1_epi32((int)base);
#pragma GCC unroll 16
    for (int at = 0; at < 64; at += 8) {
        uint64_t byte = bits >> at & UINT8_MAX;
        __m256i indices = _mm256_cvtepu8_epi32(_mm_loadu_si64(&set_bit_indices[byte]));
        _mm256_storeu_si256((__m256i *)out, _mm256_add_epi32(bases, indices));
        out += __builtin_popcountll(byte);
        bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
        __asm__("" : "+x"(bases)); /* or GCC builds seven constants in every block */
    }
}

KERNEL_INLINE WordPairs words_gather_pairs(const void *const from[LANES]) {
    __m256i even = _mm256_loadu2_m128i(from[2], from[0]);
    __m256i odd = _mm256_loadu2_m128i(from[3], from[1]);
    return (WordPairs){(Words)_mm256_unpacklo_epi64(even, odd),
                       (Words)_mm256_unpackhi_epi64(even, odd)};
}
