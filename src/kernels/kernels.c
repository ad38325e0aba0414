#include "kernels/kernels.h"

#include "base/error.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const Kernels *kernels_available(size_t index) {
    if (index == 0)
        return &baseline_kernels;
#ifdef __x86_64__
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
    if (index == 1 && avx2)
        return &avx2_kernels;
#ifdef TAUT_EMULATE_AVX512
    bool avx512 = avx2;
#else
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                  __builtin_cpu_supports("avx512bitalg");
#endif
    if (index == 2 && avx512)
        return &avx512_kernels;
#endif
    return NULL;
}

/* The set that TAUT_KERNEL names or, failing that, the best. */
static const Kernels *choose(void) {
    const char *asked = getenv("TAUT_KERNEL");
    size_t index = 0;
    while (kernels_available(index + 1) &&
           !(asked && strcmp(asked, kernels_available(index)->name) == 0))
        index++;
    return kernels_available(index);
}

const Kernels *kernels(void) {
    /* Written with one value only, so threads that race here agree. */
    static _Atomic(const Kernels *) chosen;
    const Kernels *set = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (!set) {
        set = choose();
        atomic_store_explicit(&chosen, set, memory_order_relaxed);
    }
    return set;
}

taut_status kernels_check(taut_error *error) {
    const char *asked = getenv("TAUT_KERNEL");
    if (asked && *asked && strcmp(asked, choose()->name) != 0)
        return FAIL(error, TAUT_BAD_USAGE,
                    "TAUT_KERNEL is \"%s\", which is not a kernel set that this CPU can run\n"
                    "the sets are baseline, avx2 and avx512; the best here is %s",
                    asked, choose()->name);
    return TAUT_OK;
}

const char *taut_kernel_name(void) {
    return kernels()->name;
}

const char *taut_version(void) {
    return TAUT_VERSION;
}
