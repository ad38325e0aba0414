/* Eight lanes with AVX-512. See lanes.h. */
#pragma once

#include "kernels/intrinsics.h"

#ifndef TAUT_EMULATE_AVX512 /* which has no masked loads and stores */
#define LANES_HAVE_MASKS
#endif

KERNEL_INLINE Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes c) {
    return _mm512_fmadd_pd(a, b, c);
}

KERNEL_INLINE Lanes lanes_product_error(Lanes a, Lanes b, Lanes product) {
    return _mm512_fmadd_pd(a, b, -product);
}

KERNEL_INLINE Lanes lanes_max(Lanes a, Lanes b) {
    return _mm512_max_pd(a, b);
}

KERNEL_INLINE Lanes lanes_min(Lanes a, Lanes b) {
    return _mm512_min_pd(a, b);
}

KERNEL_INLINE unsigned lanes_bits(LaneMask mask) {
    return _mm512_movepi64_mask((__m512i)mask);
}

/* Lanes 0, 2, 4 and 6 of `a`, then of `b`. */
KERNEL_INLINE Lanes even_lanes(Lanes a, Lanes b) {
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
}

KERNEL_INLINE Lanes odd_lanes(Lanes a, Lanes b) {
    return __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
}

KERNEL_INLINE Lanes add_neighbours(Lanes a, Lanes b) {
    return even_lanes(a, b) + odd_lanes(a, b);
}

KERNEL_INLINE Lanes lanes_sum_each(const Lanes v[LANES]) {
    return add_neighbours(add_neighbours(add_neighbours(v[0], v[1]), add_neighbours(v[2], v[3])),
                          add_neighbours(add_neighbours(v[4], v[5]), add_neighbours(v[6], v[7])));
}

/* Each round rotates the six bits of an element's (vector, lane) index by one. */
KERNEL_INLINE void lanes_transpose(Lanes v[LANES]) {
#pragma GCC unroll 16
    for (int round = 0; round < 3; round++) {
        Lanes next[LANES];
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES / 2; i++) {
            next[i] = even_lanes(v[2 * i], v[2 * i + 1]);
            next[i + LANES / 2] = odd_lanes(v[2 * i], v[2 * i + 1]);
        }
        memcpy(v, next, sizeof next);
    }
}
