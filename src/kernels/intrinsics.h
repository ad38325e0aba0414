/* The x86 intrinsics. To test the AVX-512 kernels on a CPU without it, SIMDe stands in for them. */
#pragma once

#if defined(KERNEL_SET_AVX512) && defined(TAUT_EMULATE_AVX512)
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
/* SIMDe 0.7.4 gives this alias the masked form's parameters. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

/* These it lacks. */
#define _mm512_maskz_compress_epi8(bits, vector) emulated_compress(bits, vector, 1)
#define _mm512_maskz_compress_epi16(bits, vector) emulated_compress(bits, vector, 2)
static inline __m512i emulated_compress(uint64_t bits, __m512i vector, size_t size) {
    __m512i kept = {0};
    for (char *next = (char *)&kept; bits; bits &= bits - 1, next += size)
        memcpy(next, (char *)&vector + (size_t)__builtin_ctzll(bits) * size, size);
    return kept;
}
#define WIDENED(vector, from, to)                                                                  \
    ((__m512i) __builtin_convertvector(                                                            \
        (from __attribute__((vector_size(sizeof(vector)))))(vector),                               \
        to __attribute__((vector_size(64)))))
#define _mm512_cvtepu8_epi32(vector) WIDENED(vector, uint8_t, uint32_t)
#define _mm512_cvtepu16_epi64(vector) WIDENED(vector, uint16_t, uint64_t)
#define _mm512_cvtepu32_epi64(vector) WIDENED(vector, uint32_t, uint64_t)
#else
#include <immintrin.h>
#endif
