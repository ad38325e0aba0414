/* The x86 intrinsics. To test the AVX-512 kernels on a CPU without it, SIMDe stands in for them. */
#pragma once

#if defined(KERNEL_SET_AVX512) && defined(TAUT_EMULATE_AVX512)
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
/* SIMDe 0.7.4 gives this alias the masked form's parameters. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#else
#include <immintrin.h>
#endif
