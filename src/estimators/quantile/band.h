/* The solver's working state. The simplex method sees only a band of points near the plane. The
 * others are frozen on their sides of it until they are admitted. */
#pragma once

#include "estimators/quantile/simplex.h"

/* The perturbation's size, beside the residuals that it must not upset. */
#define PERTURBATION 0x1p-22

typedef struct {
    const QuantileProblem *problem;
    const Points *points;
    size_t dimension;
    TiltedPlane *plane;
    QuantileSolution *solution;
    Arena *arena;
    taut_error *error;
    bool afresh; /* this is the second attempt */

    /* For each point */
    double *residuals; /* from `plane` */
    double *perturbed; /* the same with ties broken, before the simplex method's `travel` */
    double *distances; /* from where the search began, for choosing whom to admit */
    double *frozen;    /* the pull that the point is assumed to have; 0 in the band */
    double *scratch, *other_scratch;
    uint32_t *rows;
    Ranked *ranked;

    Points band;
    uint32_t *origins; /* of the band's points */
    Basis basis;
    Simplex simplex;
    bool *settled; /* for each member of the basis */
} Solver;

/* Makes room, chooses the band and, where that pays, the first basis. */
taut_status band_begin(Solver *solver);

/* Adds `size` times each point's offset to its residual; or to those of 0 only, if `only_ties`. */
void band_perturb(Solver *solver, double size, bool only_ties);

/* The basis's gradient becomes the linear term plus the sum of pull * x. */
void band_sum_pulls(Solver *solver, const double *pulls);

/* Of all points, by their perturbed residuals. */
void band_find_pulls(const Solver *solver, double *pulls);

/* Admits the frozen points that `scratch` marks as other than 0. A plane that has run far may have
 * crossed very many, so the band at most doubles, by the nearest. */
taut_status band_admit_marked(Solver *solver, size_t *marked);
