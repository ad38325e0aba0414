/* A basis: the p points that a vertex passes through. Each has a place, and each place an edge: the
 * direction that raises the plane by 1 at that member and leaves it alone at the others. A place
 * that no point has taken yet is vacant, and holds one coordinate instead.
 *
 * The edges are the columns of the inverse of the members' matrix, but only a corner of that is
 * kept. Every eliminated level has a member of its own, its key, whose place is the level's
 * coordinate. The level follows its key, so the other members, each less its level's key, make a
 * matrix in the shared coordinates alone. This is Dantzig and Van Slyke's generalised upper
 * bounding. Without levels there are no keys, and the corner is the whole. */
#pragma once

#include "estimators/quantile/solver.h"

#define VACANT SIZE_MAX

typedef struct {
    const Points *points;
    size_t dimension, shared;
    size_t *members;
    size_t vacancies;
    Matrix inverse;     /* the shared coordinates of the shared places' edges */
    Points keys;        /* each level's key, in the shared coordinates; 0 if it is vacant */
    size_t *companions; /* for each level, the place of a member besides its key, or VACANT */

    /* For each coordinate, the total of weight * |x|: what rounding errors scale with. */
    const double *masses;

    /* The sum of pull * x over the points outside the basis, and the linear term. */
    double *gradient;

    /* For each edge, as of the last exchange or pricing: */
    double *gains;   /* gradient . edge; the basis balances the rest if member k pulls -gains[k] */
    double *squares; /* its squared length in units of the masses, or with levels a bound on that */

    double *edge; /* the one that basis_take_edge last took */

    /* Scratch */
    double *row, *line, *sizes, *shared_gradient, *shared_masses;
    const double **lines;
    size_t *former;
} Basis;

/* With every place vacant. `points` may grow later. */
taut_status basis_new(Arena *arena, const Points *points, const double *masses, Basis *basis,
                      taut_error *error);

/* Whether a place is that of a key with no companion, whose edge moves its level alone. */
static inline bool basis_is_lone_level(const Basis *basis, size_t place) {
    return place >= basis->shared && basis->companions[place - basis->shared] == VACANT;
}

/* Gives vacant places to those of the listed points that the members do not nearly determine. The
 * gains are left stale. `team` may be NULL. */
void basis_seat_points(Basis *basis, const uint32_t *rows, size_t count, Team *team);

/* For a shared place. */
void basis_take_edge(Basis *basis, size_t place);

/* Gives `place`, whose edge was the last taken, to a point. Set the new gradient first. */
void basis_exchange(Basis *basis, size_t place, size_t row);

/* For a level with no companion, whose edge moves that level alone. The gains are left stale. */
void basis_set_key(Basis *basis, size_t level, size_t row);

/* Has a level's key change places with its companion, and returns the shared place that it takes.
 * The gains are left stale. */
size_t basis_demote_key(Basis *basis, size_t level);

/* Works out the gains for a new gradient. */
void basis_price(Basis *basis);

/* The same at less cost, keeping the edges' lengths, which new keys hardly change. */
void basis_reprice(Basis *basis);

/* vector . edge for each edge, until the next call on the basis. */
const double *basis_rates(Basis *basis, const double *vector);

/* Prices a full basis, with a step of iterative refinement. Returns false if the members'
 * pulls still do not cancel the gradient. */
bool basis_balance(Basis *basis);

/* The rounding error that a gain may hold, given its member's weight. */
static inline double basis_tolerance(const Basis *basis, size_t place, double weight) {
    return 0x1p-49 * sqrt(basis->squares[place]) + 0x1p-36 * weight;
}

/* Inverts the members' matrix afresh. A member that the others determine loses its place. The
 * gains are left stale. */
void basis_rebuild(Basis *basis, Team *team);

/* The move that raises the plane by rises[k] at member k. It spoils `rises`. */
void basis_solve(Basis *basis, double *rises, double *move);
