/* A vector of doubles, as wide as the kernel set's registers.
 *
 * Arithmetic and comparisons are the compiler's own vector operators. Each set supplies only what
 * those cannot say:
 *
 *   lanes_multiply_add(a, b, c)   a * b + c, fused where the CPU can
 *   lanes_product_error(a, b, p)  a * b - p exactly, where p is the rounded product
 *   lanes_max(a, b)               a > b ? a : b
 *   lanes_min(a, b)               a < b ? a : b
 *   lanes_bits(mask)              bit i is set if lane i is
 *   lanes_sum_each(v)             of LANES vectors: lane i is the sum of v[i]'s lanes
 *   lanes_transpose(v)            of LANES vectors, in place
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define KERNEL_INLINE static inline __attribute__((always_inline))

/* For a loop whose count is a constant only once it is inlined. Given a number, clang would unroll
 * it too soon, and leave a loop for the remainder. */
#ifdef __clang__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#if defined(KERNEL_SET_AVX512)
enum { LANES = 8 };
#elif defined(KERNEL_SET_AVX2)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif

typedef double Lanes __attribute__((vector_size(LANES * sizeof(double))));

/* What comparing Lanes gives: all ones in a lane where the comparison holds. */
typedef int64_t LaneMask __attribute__((vector_size(LANES * sizeof(int64_t))));

#if defined(KERNEL_SET_AVX512)
#include "kernels/lanes_avx512.h"
#elif defined(KERNEL_SET_AVX2)
#include "kernels/lanes_avx2.h"
#else
#include "kernels/lanes_baseline.h"
#endif

KERNEL_INLINE Lanes lanes_all(double value) {
    return value - (Lanes){0};
}

KERNEL_INLINE Lanes lanes_load(const double *from) {
    Lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

KERNEL_INLINE void lanes_store(double *to, Lanes lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

/* Loads `count` doubles if that is fewer than LANES, and fills the other lanes with 0. */
KERNEL_INLINE Lanes lanes_load_some(const double *from, size_t count) {
    if (__builtin_expect(count >= LANES, true))
        return lanes_load(from);
#ifdef LANES_HAVE_MASKS
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
#else
    double some[LANES] = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES - 1; i++)
        some[i] = i < count ? from[i] : 0;
    return lanes_load(some);
#endif
}

KERNEL_INLINE void lanes_store_some(double *to, Lanes lanes, size_t count) {
    if (__builtin_expect(count >= LANES, true)) {
        lanes_store(to, lanes);
        return;
    }
#ifdef LANES_HAVE_MASKS
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), lanes);
#else
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES - 1; i++)
        if (i < count)
            to[i] = lanes[i];
#endif
}

/* `lanes` where the mask is set, and 0 elsewhere. */
KERNEL_INLINE Lanes lanes_keep(LaneMask mask, Lanes lanes) {
    return (Lanes)(mask & (LaneMask)lanes);
}

KERNEL_INLINE Lanes lanes_select(LaneMask mask, Lanes set, Lanes clear) {
    return (Lanes)((mask & (LaneMask)set) | (~mask & (LaneMask)clear));
}

KERNEL_INLINE Lanes lanes_abs(Lanes lanes) {
    return (Lanes)((LaneMask)lanes & INT64_MAX);
}

/* To the nearest integer, and to even on a tie, for magnitudes below 2^51. */
KERNEL_INLINE Lanes lanes_round(Lanes lanes) {
    return (lanes + 0x1.8p52) - 0x1.8p52;
}

KERNEL_INLINE double lanes_sum(Lanes lanes) {
    double sum = lanes[0];
#pragma GCC unroll 16
    for (size_t i = 1; i < LANES; i++)
        sum += lanes[i];
    return sum;
}
