/* 32 bytes with AVX2. See bytes.h. */
#pragma once

#include "kernels/intrinsics.h"

KERNEL_INLINE uint64_t bytes_find(Bytes bytes, uint8_t a, uint8_t b) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)((bytes == a) | (bytes == b)));
}

KERNEL_INLINE Words words_last_bytes(LaneMask counts) {
    __m256i bits = _mm256_max_epi32((__m256i)(counts * 8), _mm256_setzero_si256());
    return ~(Words)_mm256_srlv_epi64(_mm256_set1_epi64x(-1), bits);
}

KERNEL_INLINE Words words_sum_bytes(Words words) {
    return (Words)_mm256_sad_epu8((__m256i)words, _mm256_setzero_si256());
}

KERNEL_INLINE Words words_decimal(Words words) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)words, _mm256_set1_epi16(10 | 1 << 8));
    __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(100 | 1 << 16));
    return (Words)_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + ((Words)fours >> 32);
}

/* Writing a few entries too many is cheaper than mispredicting where the list ends. */
KERNEL_INLINE void bits_list(uint64_t bits, uint32_t base, uint32_t *out) {
    enum { STEP = 4 };
    int left = __builtin_popcountll(bits);
    do {
#pragma GCC unroll 16
        for (size_t i = 0; i < STEP; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)_tzcnt_u64(bits);
    } while ((left -= STEP) > 0);
}
