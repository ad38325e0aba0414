/* Kernels that turn numbers into text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPELLED_DIGITS = 24, SPELLED_AT_ONCE = 64 };

/* The shortest decimal that reads back as a double: the digits from `start` up to `point`, then
 * those from there up to `end`, if any, as its fraction. */
typedef struct {
    char digits[SPELLED_DIGITS];
    uint8_t start, point, end;
    bool negative;
    bool done; /* false, with the rest undefined, unless the magnitude is from 1e-5 up to 2^53 */
    uint8_t unused[3];
} Spelled;

typedef struct {
    /* `count` is at most SPELLED_AT_ONCE, and `out` has room for that many. */
    void (*spell)(const double *values, size_t count, Spelled *out);
} PrintingKernels;
