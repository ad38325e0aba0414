/* Four lanes with AVX2 and FMA. See lanes.h. */
#pragma once

#include "kernels/intrinsics.h"

KERNEL_INLINE Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes c) {
    return _mm256_fmadd_pd(a, b, c);
}

KERNEL_INLINE Lanes lanes_product_error(Lanes a, Lanes b, Lanes product) {
    return _mm256_fmsub_pd(a, b, product);
}

KERNEL_INLINE Lanes lanes_max(Lanes a, Lanes b) {
    return _mm256_max_pd(a, b);
}

KERNEL_INLINE Lanes lanes_min(Lanes a, Lanes b) {
    return _mm256_min_pd(a, b);
}

KERNEL_INLINE unsigned lanes_bits(LaneMask mask) {
    return (unsigned)_mm256_movemask_pd((Lanes)mask);
}

KERNEL_INLINE Lanes lanes_sum_each(const Lanes v[LANES]) {
    Lanes first = _mm256_unpacklo_pd(v[0], v[1]) + _mm256_unpackhi_pd(v[0], v[1]);
    Lanes second = _mm256_unpacklo_pd(v[2], v[3]) + _mm256_unpackhi_pd(v[2], v[3]);
    return _mm256_blend_pd(first, second, 0xC) + _mm256_permute2f128_pd(first, second, 0x21);
}

KERNEL_INLINE void lanes_transpose(Lanes v[LANES]) {
    Lanes even01 = _mm256_unpacklo_pd(v[0], v[1]);
    Lanes odd01 = _mm256_unpackhi_pd(v[0], v[1]);
    Lanes even23 = _mm256_unpacklo_pd(v[2], v[3]);
    Lanes odd23 = _mm256_unpackhi_pd(v[2], v[3]);
    v[0] = _mm256_insertf128_pd(even01, _mm256_castpd256_pd128(even23), 1);
    v[1] = _mm256_insertf128_pd(odd01, _mm256_castpd256_pd128(odd23), 1);
    v[2] = _mm256_permute2f128_pd(even01, even23, 0x31);
    v[3] = _mm256_permute2f128_pd(odd01, odd23, 0x31);
}
