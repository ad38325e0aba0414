#define KERNEL_SET_AVX512
#include "kernels/kernel_set.h"

const Kernels avx512_kernels = {"avx512",          &algebra_kernels,  &scanning_kernels,
                                &quantile_kernels, &printing_kernels, &summary_kernels};
