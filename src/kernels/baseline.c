#define KERNEL_SET_BASELINE
#include "kernels/kernel_set.h"

const Kernels baseline_kernels = KERNEL_SET("baseline");
