/* Every kernel, compiled for the set that the including file names. */
#pragma once

#include "kernels/absorbed_kernels.h"
#include "kernels/algebra_kernels.h"
#include "kernels/formula_kernels.h"
#include "kernels/kernels.h"
#include "kernels/packing_kernels.h"
#include "kernels/printing_kernels.h"
#include "kernels/quantile_kernels.h"
#include "kernels/scanning_kernels.h"
#include "kernels/sparse_kernels.h"
#include "kernels/summary_kernels.h"

#define KERNEL_SET(set_name)                                                                       \
    {                                                                                              \
        .name = (set_name), .algebra = &algebra_kernels, .formula = &formula_kernels,              \
        .scanning = &scanning_kernels, .quantile = &quantile_kernels,                              \
        .printing = &printing_kernels, .summary = &summary_kernels, .sparse = &sparse_kernels,     \
        .packing = &packing_kernels, .absorbed = &absorbed_kernels                                 \
    }
