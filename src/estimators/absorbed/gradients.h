/* Conjugate gradients on S u = b, four columns at a time, stopping on a bound for the error.
 *
 * With r the residual, M the preconditioner and λ the least eigenvalue of inverse(M) S other than
 * 0, the error that the effects leave in a column has a sum of squares of at most
 * r' inverse(M) r / λ. A small step or a small residual alone proves nothing where λ is small.
 *
 * λ comes from the probe: a column of zeros whose effects start at random. It has a part along
 * every eigenvector, so it cannot converge until the iteration has met the least eigenvalue, which
 * Lanczos's recurrence then gives. The same figure says when to strengthen the preconditioner. */
#pragma once

#include "estimators/absorbed/preconditioner.h"

/* The probe is this column, in the first four. */
enum { PROBE = 0 };

typedef struct {
    const Reduced *reduced;
    Arena *arena;
    Team *team;
    taut_error *error;

    Preconditioner preconditioner;
    double least_eigenvalue;
    Quad *unknowns, *residual, *direction, *image;
    struct LanczosRow *lanczos;
    size_t lanczos_capacity;
} Gradients;

/* Set the first four fields, and leave the rest zeroed. */
taut_status gradients_start(Gradients *gradients);

/* Moves to a stronger preconditioner if there is one. The probe must be solved next. */
taut_status gradients_strengthen(Gradients *gradients);

/* Four columns, less their effects so far. */
typedef struct {
    Quad *sums;     /* D'Wx for each level, which is used up */
    Quad squares;   /* x'Wx */
    Quad *effects;  /* to be corrected */
    bool has_probe; /* those must be solved first */
    double aim;     /* for the error's norm, beside that of what is left of the column */
} Correction;

/* `*converged` is false if even the strongest preconditioner was too slow. */
taut_status gradients_correct(Gradients *gradients, const Correction *correction, bool *converged);

/* Given D'Wx, bounds the sum of squares of what better effects could still take out of x. */
Quad gradients_bound(Gradients *gradients, const Quad *sums);
