/* Kernels that hold a column in few bits, without loss.
 *
 * A word is an integer below 2^53. Arrays of words, and the numbers that are decoded from them,
 * need room for a count that is rounded up to PACKING_STEP. */
#pragma once

#include "base/dd.h"

enum { PACKING_STEP = 8, NOT_DECIMALS = -1 };

typedef struct {
    /* Turns short decimals and NaNs into words, and returns the decimal places that they take; or
     * NOT_DECIMALS unless they and any low words would be decoded exactly. */
    int (*encode)(Numbers numbers, size_t count, uint64_t *words);

    /* Gives each word as many `bits` as the largest needs. Returns the bytes that it wrote, which
     * are no more than the words' own room. Only the same kernel set can unpack them. */
    size_t (*pack)(const uint64_t *words, size_t count, unsigned *bits, char *packed);
    void (*unpack)(const char *packed, size_t count, unsigned bits, uint64_t *words);

    /* Unpacks words and undoes `encode`. */
    void (*unpack_decimals)(const char *packed, size_t count, unsigned bits, int places,
                            NumbersOut out);
} PackingKernels;
