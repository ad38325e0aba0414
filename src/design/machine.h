/* One thread's room for running a program on batches. */
#pragma once

#include "design/program.h"
#include "kernels/algebra.h"

typedef struct {
    const Program *program;
    size_t step_count; /* only the first so many are run */
    bool precise;
    Numbers *slots;
    NumbersOut *storage;   /* for each step that computes */
    struct KnownDay *days; /* a cache, if any step takes dates apart */
} Machine;

/* Set the first three fields beforehand, and leave the rest zeroed. */
taut_status machine_init(Machine *machine, Arena *arena, taut_error *error);

/* NaN stands for a missing value, and spreads as NA does in R. */
void machine_run(Machine *machine, const Batch *batch);
