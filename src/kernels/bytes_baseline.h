/* 16 bytes in portable C. See bytes.h. */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

KERNEL_INLINE uint64_t bytes_find(Bytes bytes, uint8_t a, uint8_t b) {
    Words found = (Words)((bytes == a) | (bytes == b));
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)found);
#else
    /* Each byte keeps a different bit, and the product sums them in its top byte. */
    found &= UINT64_C(0x8040201008040201);
    return (found[0] * EVERY_BYTE(1)) >> 56 | (found[1] * EVERY_BYTE(1)) >> 56 << 8;
#endif
}

KERNEL_INLINE uint64_t word_last_bytes(int64_t count) {
    static const uint8_t window[16] = {0,   0,   0,   0,   0,   0,   0,   0,
                                       255, 255, 255, 255, 255, 255, 255, 255};
    count = count < 0 ? 0 : count;
    uint64_t mask = 0;
    memcpy(&mask, window + (count > 8 ? 8 : count), sizeof mask);
    return mask;
}

KERNEL_INLINE Words words_last_bytes(LaneMask counts) {
    return (Words){word_last_bytes(counts[0]), word_last_bytes(counts[1])};
}

KERNEL_INLINE Words words_sum_bytes(Words words) {
    words += words >> 32;
    words += words >> 16;
    return (words + (words >> 8)) & 0xFF;
}

KERNEL_INLINE Words words_decimal(Words words) {
    typedef uint16_t Pairs __attribute__((vector_size(sizeof(Words))));
    typedef uint32_t Fours __attribute__((vector_size(sizeof(Words))));
    Fours pairs = (Fours)((Pairs)words * (10 << 8 | 1) >> 8);
    Words fours = (Words)((Fours)((Pairs)pairs * 100) & 0xFFFF) + (Words)(pairs >> 16);
    return (fours & UINT32_MAX) * 10000 + (fours >> 32);
}

KERNEL_INLINE void bits_list(uint64_t bits, uint32_t base, uint32_t *out) {
    for (; bits; bits &= bits - 1)
        *out++ = base + (uint32_t)__builtin_ctzll(bits);
}
