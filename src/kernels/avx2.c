#define KERNEL_SET_AVX2
#include "kernels/kernel_set.h"

const Kernels avx2_kernels = KERNEL_SET("avx2");
