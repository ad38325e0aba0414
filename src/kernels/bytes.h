/* A vector of text, as wide as Lanes: seen as bytes, or as one 8-byte word in each lane. A word's
 * last character is its top byte.
 *
 * Each set supplies what the compiler's vector operators cannot say:
 *
 *   block_find(block, a, b, c)     bit i is set if byte i of the 64 is a, b or c
 *   bits_list(bits, base, out)     base + the index of each set bit; may write 16 entries more
 *   words_gather_pairs(from)       the two words at each lane's address
 *   words_equal(a, b)              a == b, which SSE2 has only for halves
 *   words_spread(words)            each word's lowest byte, in all of its bytes
 *   words_sum_bytes(words)         the sum of each word's bytes, which is below 256
 *   words_decimal(words)           the number that each word spells, its bytes being 0 to 9
 */
#pragma once

#include "kernels/lanes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read in little-endian order");

typedef uint8_t Bytes __attribute__((vector_size(sizeof(Lanes))));
typedef uint64_t Words __attribute__((vector_size(sizeof(Lanes))));

typedef struct {
    Words first, second;
} WordPairs;

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

KERNEL_INLINE Words words_load(const void *from) {
    Words words;
    memcpy(&words, from, sizeof words);
    return words;
}

KERNEL_INLINE void words_store(void *to, Words words) {
    memcpy(to, &words, sizeof words);
}

KERNEL_INLINE Bytes bytes_find(const char *from, char a, char b, char c) {
    Bytes bytes = (Bytes)words_load(from);
    return (Bytes)((bytes == (uint8_t)a) | (bytes == (uint8_t)b) | (bytes == (uint8_t)c));
}

/* Lists the next `count` set bits, with no branch. Where they run out, the entries mean nothing. */
KERNEL_INLINE uint64_t bits_list_next(uint64_t bits, size_t count, uint32_t base, uint32_t *out) {
    UNROLLED
    for (size_t i = 0; i < count; i++, bits &= bits - 1)
        out[i] = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    return bits;
}

#if defined(KERNEL_SET_AVX512)
#include "kernels/bytes_avx512.h"
#elif defined(KERNEL_SET_AVX2)
#include "kernels/bytes_avx2.h"
#else
#include "kernels/bytes_baseline.h"
#endif

/* Takes the words to be one of several that end a text, with `later` of them after it. Gives a mask
 * of the bytes that lie among the text's last `counts`, which are below 128. */
KERNEL_INLINE Words words_among_last(Words counts, size_t later) {
    typedef int8_t Counts __attribute__((vector_size(sizeof(Words))));
    Words following = (Words){0} + UINT64_C(0x0001020304050607) + later * EVERY_BYTE(8);
    return (Words)((Counts)words_spread(counts) > (Counts)following);
}

/* All ones in the bytes that equal `byte`. */
KERNEL_INLINE Words words_find(Words words, int byte) {
    return (Words)((Bytes)words == (uint8_t)byte);
}

KERNEL_INLINE Words words_select(Words mask, Words set, Words clear) {
    return (mask & set) | (~mask & clear);
}

/* All ones in the words that are negative, if taken as signed. */
KERNEL_INLINE Words words_negative(Words words) {
    return -(words >> 63);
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
