#define KERNEL_SET_BASELINE
#include "kernels/kernel_set.h"

const Kernels baseline_kernels = {"baseline",        &algebra_kernels,  &scanning_kernels,
                                  &quantile_kernels, &printing_kernels, &summary_kernels};
