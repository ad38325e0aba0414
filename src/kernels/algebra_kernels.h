#pragma once

#include "kernels/algebra.h"
#include "kernels/lanes.h"

static const AlgebraKernels algebra_kernels = {.lanes = LANES};
