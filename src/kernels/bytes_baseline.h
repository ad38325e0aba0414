/* 16 bytes with what every CPU of its kind has: SSE2, NEON or, for the rest, plain C. See bytes.h.
 */
#pragma once

/* A loop over single bits would end on a mispredicted branch in most blocks. */
KERNEL_INLINE void bits_list(uint64_t bits, uint32_t base, uint32_t *out) {
    bits = bits_list_next(bits, 8, base, out);
    for (out += 8; bits; out += 4)
        bits = bits_list_next(bits, 4, base, out);
}

KERNEL_INLINE WordPairs words_gather_pairs(const void *const from[LANES]) {
    Words even = words_load(from[0]);
    Words odd = words_load(from[1]);
    return (WordPairs){__builtin_shufflevector(even, odd, 0, 2),
                       __builtin_shufflevector(even, odd, 1, 3)};
}

/* Each two digits as one number. */
KERNEL_INLINE Words words_pair_digits(Words words) {
    typedef uint16_t Pairs __attribute__((vector_size(sizeof(Words))));
    return (Words)((Pairs)words * (10 << 8 | 1) >> 8);
}

#if defined(__SSE2__)

#include <emmintrin.h>

KERNEL_INLINE uint64_t block_find(const char *block, char a, char b, char c) {
    uint64_t bits = 0;
#pragma GCC unroll 16
    for (int at = 0; at < 64; at += 16)
        bits |= (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)bytes_find(block + at, a, b, c))
                << at;
    return bits;
}

KERNEL_INLINE Words words_equal(Words a, Words b) {
    __m128i halves = _mm_cmpeq_epi32((__m128i)a, (__m128i)b);
    return (Words)(halves & _mm_shuffle_epi32(halves, _MM_SHUFFLE(2, 3, 0, 1)));
}

KERNEL_INLINE Words words_spread(Words words) {
    words &= UINT8_MAX;
    return (Words)_mm_shufflehi_epi16(_mm_shufflelo_epi16((__m128i)(words | words << 8), 0), 0);
}

KERNEL_INLINE Words words_sum_bytes(Words words) {
    return (Words)_mm_sad_epu8((__m128i)words, _mm_setzero_si128());
}

KERNEL_INLINE Words words_decimal(Words words) {
    __m128i fours =
        _mm_madd_epi16((__m128i)words_pair_digits(words), _mm_set1_epi32(100 | 1 << 16));
    return (Words)_mm_mul_epu32(fours, _mm_set1_epi64x(10000)) + ((Words)fours >> 32);
}

#else

KERNEL_INLINE Words words_equal(Words a, Words b) {
    return (Words)(a == b);
}

KERNEL_INLINE Words words_spread(Words words) {
    Bytes b = (Bytes)words;
    return (Words)__builtin_shufflevector(b, b, 0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8);
}

typedef uint32_t HalfWords __attribute__((vector_size(sizeof(Words))));

/* These two multiply halves, because NEON cannot multiply whole words. */
KERNEL_INLINE Words words_sum_bytes(Words words) {
    return (Words)((HalfWords)(words + (words << 32)) * 0x01010101) >> 56;
}

KERNEL_INLINE Words words_decimal(Words words) {
    HalfWords fours = (HalfWords)words_pair_digits(words) * (100 << 16 | 1) >> 16;
    return (Words)(fours * (HalfWords){10000, 0, 10000, 0}) + ((Words)fours >> 32);
}

/* Each byte keeps a different bit. Three rounds of adding neighbours then pack eight into one. */
KERNEL_INLINE Bytes bytes_add_neighbours(Bytes a, Bytes b) {
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28,
                                   30) +
           __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}

KERNEL_INLINE uint64_t block_find(const char *block, char a, char b, char c) {
    Bytes found[4];
#pragma GCC unroll 16
    for (size_t i = 0; i < 4; i++)
        found[i] =
            (Bytes)((Words)bytes_find(block + 16 * i, a, b, c) & UINT64_C(0x8040201008040201));
    Bytes fours = bytes_add_neighbours(bytes_add_neighbours(found[0], found[1]),
                                       bytes_add_neighbours(found[2], found[3]));
    return ((Words)bytes_add_neighbours(fours, fours))[0];
}

#endif
