/* A vector of text, as wide as Lanes: seen as bytes, or as one 8-byte word in each lane. A word's
 * last character is its top byte.
 *
 * Each set supplies what the compiler's vector operators cannot say:
 *
 *   bytes_find(bytes, a, b)        bit i is set if byte i is a or b
 *   words_last_bytes(counts)       a mask of each word's last bytes: none below 1, all from 8 up
 *   words_sum_bytes(words)         the sum of each word's bytes, which is below 256
 *   words_decimal(words)           the number that each word spells, its bytes being 0 to 9
 *   bits_list(bits, base, out)     base + the index of each set bit; may write 16 entries more
 */
#pragma once

#include "kernels/lanes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read in little-endian order");

typedef uint8_t Bytes __attribute__((vector_size(sizeof(Lanes))));
typedef uint64_t Words __attribute__((vector_size(sizeof(Lanes))));

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

#if defined(KERNEL_SET_AVX512)
#include "kernels/bytes_avx512.h"
#elif defined(KERNEL_SET_AVX2)
#include "kernels/bytes_avx2.h"
#else
#include "kernels/bytes_baseline.h"
#endif

KERNEL_INLINE Words words_load(const void *from) {
    Words words;
    memcpy(&words, from, sizeof words);
    return words;
}

KERNEL_INLINE void words_store(void *to, Words words) {
    memcpy(to, &words, sizeof words);
}

/* For words below 2^52, which fit in the fraction of a double. */
KERNEL_INLINE Lanes words_to_lanes(Words words) {
    return (Lanes)(words | (Words)lanes_all(0x1p52)) - 0x1p52;
}

KERNEL_INLINE Lanes lanes_look_up(const double *table, const uint64_t *indices) {
    Lanes lanes = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++)
        lanes[i] = table[indices[i]];
    return lanes;
}
