/* The inner loops. Each is written once, over the primitives in lanes.h and bytes.h, and compiled
 * for each kind of CPU by baseline.c, avx2.c and avx512.c. A few have a step for AVX-512 alone. */
#pragma once

#include "kernels/absorbed.h"
#include "kernels/algebra.h"
#include "kernels/formula.h"
#include "kernels/packing.h"
#include "kernels/printing.h"
#include "kernels/quantile.h"
#include "kernels/scanning.h"
#include "kernels/sparse.h"
#include "kernels/summary.h"
#include "taut.h"

typedef struct {
    const char *name;
    const AlgebraKernels *algebra;
    const FormulaKernels *formula;
    const ScanningKernels *scanning;
    const QuantileKernels *quantile;
    const SparseKernels *sparse;
    const PrintingKernels *printing;
    const SummaryKernels *summary;
    const PackingKernels *packing;
    const AbsorbedKernels *absorbed;
} Kernels;

/* The set in use. */
const Kernels *kernels(void);

/* Fails if TAUT_KERNEL names a set that does not exist or that this CPU cannot run. */
taut_status kernels_check(taut_error *error);

/* The sets that this CPU can run, from the baseline up; NULL past the last. */
const Kernels *kernels_available(size_t index);

extern const Kernels baseline_kernels, avx2_kernels, avx512_kernels;
