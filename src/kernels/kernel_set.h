/* Every kernel, compiled for the set that the including file names. */
#pragma once

#include "kernels/algebra_kernels.h"
#include "kernels/kernels.h"
#include "kernels/printing_kernels.h"
#include "kernels/quantile_kernels.h"
#include "kernels/scanning_kernels.h"
#include "kernels/summary_kernels.h"
