/* Two lanes in portable C, which compilers turn into SSE2 or NEON. See lanes.h. */
#pragma once

#ifdef __FP_FAST_FMA

KERNEL_INLINE Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes c) {
    return (Lanes){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
}

KERNEL_INLINE Lanes lanes_product_error(Lanes a, Lanes b, Lanes product) {
    return lanes_multiply_add(a, b, -product);
}

#else

KERNEL_INLINE Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes c) {
    return a * b + c;
}

/* Rounds to 26 bits by integer arithmetic. Veltkamp's split would overflow above 1e300. */
KERNEL_INLINE Lanes upper_half(Lanes a) {
    typedef uint64_t Words __attribute__((vector_size(sizeof(Lanes))));
    return (Lanes)(((Words)a + (UINT64_C(1) << 26)) & ~((UINT64_C(1) << 27) - 1));
}

/* Dekker's product: the halves' products are all exact. */
KERNEL_INLINE Lanes lanes_product_error(Lanes a, Lanes b, Lanes product) {
    Lanes a_upper = upper_half(a);
    Lanes b_upper = upper_half(b);
    Lanes a_lower = a - a_upper;
    Lanes b_lower = b - b_upper;
    return (a_upper * b_upper - product + a_upper * b_lower + a_lower * b_upper) +
           a_lower * b_lower;
}

#endif

KERNEL_INLINE Lanes lanes_max(Lanes a, Lanes b) {
    return (Lanes){a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1]};
}

KERNEL_INLINE Lanes lanes_min(Lanes a, Lanes b) {
    return (Lanes){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]};
}

KERNEL_INLINE unsigned lanes_bits(LaneMask mask) {
    return (unsigned)((mask[0] & 1) | (mask[1] & 2));
}

KERNEL_INLINE Lanes lanes_sum_each(const Lanes v[LANES]) {
    return (Lanes){v[0][0], v[1][0]} + (Lanes){v[0][1], v[1][1]};
}

KERNEL_INLINE void lanes_transpose(Lanes v[LANES]) {
    Lanes first = {v[0][0], v[1][0]};
    v[1] = (Lanes){v[0][1], v[1][1]};
    v[0] = first;
}
