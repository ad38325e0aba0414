/* A basis: the p points that a vertex passes through, with the inverse of their matrix.
 *
 * Column k of the inverse is an edge: the direction that raises the plane by 1 at member k and
 * leaves it alone at the others. A place that no point has taken yet is vacant, and holds one
 * coordinate instead. */
#pragma once

#include "solve/quantile.h"

#define VACANT SIZE_MAX

typedef struct {
    size_t dimension;
    size_t *members;
    size_t vacancies;
    Matrix inverse;

    /* For each coordinate, the total of weight * |x|: what rounding errors scale with. */
    const double *masses;

    /* The sum of pull * x over the points outside the basis, and the linear term. */
    double *gradient;

    /* For each edge, as of the last exchange or pricing: */
    double *gains;   /* gradient . edge; the basis balances the rest if member k pulls -gains[k] */
    double *squares; /* its squared length, in units of the masses */

    double *edge; /* the one that basis_take_edge last took */

    /* Scratch */
    double *row, *line, *sizes;
    const double **lines;
    size_t *former;
} Basis;

/* With every place vacant. */
taut_status basis_new(Arena *arena, size_t dimension, const double *masses, Basis *basis,
                      taut_error *error);

void basis_take_edge(Basis *basis, size_t place);

/* Gives `place`, whose edge was the last taken, to a point. Set the new gradient first. */
void basis_exchange(Basis *basis, size_t place, const Points *points, size_t row);

/* Works out the gains for a new gradient. */
void basis_price(Basis *basis);

/* The same for a full basis, with a step of iterative refinement. Returns false if the members'
 * pulls still do not cancel the gradient. */
bool basis_balance(Basis *basis, const Points *points);

/* The rounding error that a gain may hold, given its member's weight. */
static inline double basis_tolerance(const Basis *basis, size_t place, double weight) {
    return 0x1p-49 * sqrt(basis->squares[place]) + 0x1p-36 * weight;
}

/* Inverts the members' matrix afresh. A member that the others determine loses its place. */
void basis_rebuild(Basis *basis, const Points *points);

/* Fits the tilt to a full basis's jitter. Returns false if the inverse has lost its accuracy. */
bool basis_fit_tilt(Basis *basis, const Points *points, double *tilt);

/* Moves the plane onto a full basis's members, in double-double. A member with `settled` set is on
 * the plane already and keeps its residual, lest its rounding error be magnified. */
void basis_fit_plane(Basis *basis, const Points *points, const bool *settled, TiltedPlane *plane);
