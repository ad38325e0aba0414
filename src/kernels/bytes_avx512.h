/* 64 bytes with AVX-512. See bytes.h. */
#pragma once

#include "kernels/intrinsics.h"

KERNEL_INLINE uint64_t block_find(const char *block, char a, char b, char c) {
    __m512i bytes = (__m512i)words_load(block);
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(a)) |
           _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(b)) |
           _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(c));
}

KERNEL_INLINE Words words_equal(Words a, Words b) {
    return (Words)(a == b);
}

KERNEL_INLINE Words words_spread(Words words) {
    const Words lowest = (Words){0, 1, 0, 1, 0, 1, 0, 1} * EVERY_BYTE(8);
    return (Words)_mm512_shuffle_epi8((__m512i)words, (__m512i)lowest);
}

KERNEL_INLINE Words words_sum_bytes(Words words) {
    return (Words)_mm512_sad_epu8((__m512i)words, _mm512_setzero_si512());
}

KERNEL_INLINE __m512i digits_in_fours(__m512i digits) {
    __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(10 | 1 << 8));
    return _mm512_madd_epi16(pairs, _mm512_set1_epi32(100 | 1 << 16));
}

KERNEL_INLINE Words words_decimal(Words words) {
    __m512i fours = digits_in_fours((__m512i)words);
    return (Words)_mm512_mul_epu32(fours, _mm512_set1_epi64(10000)) + ((Words)fours >> 32);
}

/* Most text has up to 16 separators in a block, and takes one turn. */
KERNEL_INLINE void bits_list(uint64_t bits, uint32_t base, uint32_t *out) {
    const Words every_index = (Words){0, 1, 2, 3, 4, 5, 6, 7} * EVERY_BYTE(8) + 0x0706050403020100;
    __m512i indices = _mm512_maskz_compress_epi8(bits, (__m512i)every_index);
    for (int left = __builtin_popcountll(bits);; left -= 16, out += 16) {
        __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(indices));
        _mm512_storeu_si512(out, _mm512_add_epi32(wide, _mm512_set1_epi32((int)base)));
        if (left <= 16)
            break;
        indices = __builtin_shufflevector(indices, indices, 2, 3, 4, 5, 6, 7, 0, 1);
    }
}

/* The 16 bytes at each of four addresses, which are `step` apart in their list. */
KERNEL_INLINE __m512i gather_sixteens(const void *const *from, size_t step) {
    __m512i text = _mm512_castsi128_si512(_mm_loadu_si128(from[0]));
    text = _mm512_inserti32x4(text, _mm_loadu_si128(from[step]), 1);
    text = _mm512_inserti32x4(text, _mm_loadu_si128(from[2 * step]), 2);
    return _mm512_inserti32x4(text, _mm_loadu_si128(from[3 * step]), 3);
}

KERNEL_INLINE WordPairs words_gather_pairs(const void *const from[LANES]) {
    __m512i even = gather_sixteens(from, 2);
    __m512i odd = gather_sixteens(from + 1, 2);
    return (WordPairs){(Words)_mm512_unpacklo_epi64(even, odd),
                       (Words)_mm512_unpackhi_epi64(even, odd)};
}
