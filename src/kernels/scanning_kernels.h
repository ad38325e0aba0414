#pragma once

#include "kernels/lanes.h"
#include "kernels/scanning.h"

static const ScanningKernels scanning_kernels = {.lanes = LANES};
