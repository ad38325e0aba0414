/* Short text as machine words. Lengths vary from cell to cell, so a loop over the bytes would end
 * on a mispredicted branch. These loads overlap instead, and none reads past the text. */
#pragma once

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte is a word's lowest");

/* Of a text of at least four bytes: those from `at` or, if they would overrun, the last four. */
static inline uint32_t text_four_bytes(Text text, size_t at) {
    uint32_t bytes = 0;
    memcpy(&bytes, text.bytes + size_min(at, text.length - sizeof bytes), sizeof bytes);
    return bytes;
}

/* The eight bytes from `at`, with zeros past the end. */
static inline uint64_t text_word(Text text, size_t at) {
    if (text.length >= 4) {
        uint64_t word = 0;
        for (size_t half = 0; half < 8; half += 4) {
            size_t overrun = size_max(at + half + 4, text.length) - text.length;
            word |= (uint64_t)text_four_bytes(text, at + half) >> 8 * size_min(overrun, 4)
                                                                      << 8 * half;
        }
        return word;
    }
    if (text.length == 0)
        return 0;
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    size_t middle = text.length / 2;
    size_t last = text.length - 1;
    uint64_t all =
        bytes[0] | (uint64_t)bytes[middle] << 8 * middle | (uint64_t)bytes[last] << 8 * last;
    return all >> 8 * size_min(at, 4);
}
