/* The least and greatest of some numbers, passing over NaN. With none, they are +inf and -inf. */
#pragma once

#include <math.h>
#include <stddef.h>

typedef struct {
    double least, greatest;
} Bounds;

/* Each of these comparisons is one instruction, where fmin and fmax are calls. */
static inline Bounds bounds_join(Bounds a, Bounds b) {
    return (Bounds){b.least < a.least ? b.least : a.least,
                    b.greatest > a.greatest ? b.greatest : a.greatest};
}

static inline Bounds bounds_of(const double *values, size_t count) {
    /* Four chains keep each comparison from waiting for the last. */
    Bounds a = {INFINITY, -INFINITY};
    Bounds b = a;
    Bounds c = a;
    Bounds d = a;
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        a = bounds_join(a, (Bounds){values[i], values[i]});
        b = bounds_join(b, (Bounds){values[i + 1], values[i + 1]});
        c = bounds_join(c, (Bounds){values[i + 2], values[i + 2]});
        d = bounds_join(d, (Bounds){values[i + 3], values[i + 3]});
    }
    for (; i < count; i++)
        a = bounds_join(a, (Bounds){values[i], values[i]});
    return bounds_join(bounds_join(a, b), bounds_join(c, d));
}
