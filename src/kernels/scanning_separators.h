/* Finds the separators of CSV text, 64 bytes a step. Bit i of each mask stands for byte i.
 *
 * A running XOR over the quotes marks the bytes inside them (Langdale and Lemire, "Parsing
 * gigabytes of JSON per second"). That is wrong after a stray quote, as in `12" pizza`, so a block
 * in which some quote would open in the middle of a field has its quotes judged one by one. */
#pragma once

#include "kernels/bytes.h"
#include "kernels/scanning.h"

KERNEL_INLINE uint64_t running_xor(uint64_t bits) {
#ifdef KERNEL_SET_AVX512 /* the other sets need their vector units for listing */
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
#else
#pragma GCC unroll 16
    for (int distance = 1; distance < 64; distance *= 2)
        bits ^= bits << distance;
    return bits;
#endif
}

/* What one block hands to the next. */
typedef struct {
    uint64_t inside;      /* all ones inside quotes */
    uint64_t after_quote; /* 1 if its last byte opened or closed quotes */
} QuoteCarry;

KERNEL_INLINE bool is_separator(char byte, char delimiter) {
    return byte == delimiter || byte == '\n' || byte == '\r';
}

static uint64_t without_stray_quotes(const char *block, uint64_t quotes, QuoteCarry carry,
                                     char delimiter) {
    uint64_t kept = 0;
    for (bool inside = carry.inside; quotes; quotes &= quotes - 1) {
        uint64_t quote = quotes & -quotes;
        const char *before = block + __builtin_ctzll(quotes) - 1;
        while (*before == ' ' && delimiter != ' ')
            before--;
        bool doubled = quote & (kept << 1 | carry.after_quote);
        if (inside || doubled || is_separator(*before, delimiter)) {
            kept |= quote;
            inside = !inside;
        }
    }
    return kept;
}

typedef struct {
    uint64_t separators, breaks, quotes;
} BlockBits;

/* Gathering bits is the costly part, so two masks do for three. */
KERNEL_INLINE BlockBits classify_block(const char *block, char delimiter) {
    uint64_t separators = block_find(block, '\n', '\r', delimiter);
    uint64_t others = block_find(block, '\n', '\r', '"');
    return (BlockBits){separators, others & separators, others & ~separators};
}

/* Without AVX-512, a block with few separators is listed faster one by one. That is only tried
 * while they have been sparse so far, since otherwise the branch could not be predicted. */
KERNEL_INLINE void list_block(BlockBits bits, size_t at, uint32_t *offsets, Separators *found) {
    enum { FEW = 4 };
    size_t count = (size_t)__builtin_popcountll(bits.separators);
    if (LANES < 8 && found->count * (SCAN_BLOCK / FEW) < at && count <= FEW)
        bits_list_next(bits.separators, FEW, (uint32_t)at, offsets + found->count);
    else
        bits_list(bits.separators, (uint32_t)at, offsets + found->count);
    found->count += count;
    found->breaks += (size_t)__builtin_popcountll(bits.breaks);
}

static Separators find_separators(const char *bytes, size_t length, char delimiter,
                                  uint32_t *offsets) {
    Separators found = {0};
    size_t at = 0;
    for (; at < length; at += SCAN_BLOCK) {
        BlockBits bits = classify_block(bytes + at, delimiter);
        if (bits.quotes)
            break;
        list_block(bits, at, offsets, &found);
    }

    /* After the first quote every block is treated as having some, which spares a branch. */
    QuoteCarry carry = {0};
    uint64_t quoted_breaks = 0;
    uint64_t loose_quotes = 0;
    uint64_t after_separator = 0;
    for (; at < length; at += SCAN_BLOCK) {
        BlockBits bits = classify_block(bytes + at, delimiter);
        uint64_t may_open =
            (bits.separators | bits.quotes) << 1 | after_separator | carry.after_quote;
        uint64_t inside = running_xor(bits.quotes) ^ carry.inside;
        if (__builtin_expect((bits.quotes & inside & ~may_open) != 0, false)) {
            bits.quotes = without_stray_quotes(bytes + at, bits.quotes, carry, delimiter);
            inside = running_xor(bits.quotes) ^ carry.inside;
        }
        uint64_t after_closing = (bits.quotes & ~inside) << 1 | (carry.after_quote & ~carry.inside);
        loose_quotes |= after_closing & ~(bits.separators | bits.quotes);
        carry = (QuoteCarry){-(inside >> 63), bits.quotes >> 63};
        after_separator = bits.separators >> 63;
        quoted_breaks |= bits.breaks & inside;
        bits.breaks &= ~inside;
        bits.separators &= ~inside;
        list_block(bits, at, offsets, &found);
    }
    found.quoted_breaks = quoted_breaks != 0;
    found.loose_quotes = loose_quotes != 0;
    return found;
}

static size_t count_lines(const char *bytes, size_t length) {
    size_t count = 0;
    uint64_t after_return = 0;
    for (size_t at = 0; at < length; at += SCAN_BLOCK) {
        uint64_t returns = block_find(bytes + at, '\r', '\r', '\r');
        uint64_t feeds = block_find(bytes + at, '\n', '\n', '\n') & ~(returns << 1 | after_return);
        uint64_t within =
            length - at < SCAN_BLOCK ? (UINT64_C(1) << (length - at)) - 1 : UINT64_MAX;
        count += (size_t)__builtin_popcountll((returns | feeds) & within);
        after_return = returns >> 63;
    }
    return count;
}
