/* One thread's room for running a program on batches. */
#pragma once

#include "design/learnt.h"
#include "design/spline.h"
#include "kernels/algebra.h"

typedef struct {
    const Program *program;
    size_t step_count; /* only the first so many are run */
    bool precise;
    const Learnt *learnt; /* without it, imputed numbers and splines are only placeholders */
    Numbers *slots;
    NumbersOut *storage; /* for each step that computes */
    KnownDay *days;      /* if any step takes dates apart */
    SplineBasis *bases;  /* for each spline */
} Machine;

/* Set the first four fields beforehand, and leave the rest zeroed. */
taut_status machine_init(Machine *machine, Arena *arena, taut_error *error);

/* NaN stands for a missing value, and spreads as NA does in R. */
void machine_run(Machine *machine, const Batch *batch);

/* Whether a slot is NaN in a row because a cell is missing, and not because it is undefined. */
bool machine_lacks_cell(const Machine *machine, Slot slot, size_t row);

/* Another number to try in one row, in place of the mean that filled Program.imputed[imputed]. */
typedef struct {
    size_t row, imputed;
    double number;
} Supposition;

/* What one of the design's values would be with that number. */
double machine_suppose(const Machine *machine, Supposition supposition, Slot slot);
