#define KERNEL_SET_AVX512
#include "kernels/kernel_set.h"

const Kernels avx512_kernels = KERNEL_SET("avx512");
