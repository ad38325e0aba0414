#pragma once

#include "kernels/lanes.h"
#include "kernels/quantile.h"

static const QuantileKernels quantile_kernels = {.lanes = LANES};
