#define KERNEL_SET_AVX2
#include "kernels/kernel_set.h"

const Kernels avx2_kernels = {
    "avx2",          &algebra_kernels, &scanning_kernels, &quantile_kernels, &printing_kernels,
    &summary_kernels};
