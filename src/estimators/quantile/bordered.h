/* Sums of products in which the last coordinates, being the levels of one factor, never meet:
 *
 *     [ A  C' ]     A among the shared coordinates, C between levels and those, D diagonal
 *     [ C  D  ]
 *
 * Eliminating the levels leaves A - C' inverse(D) C, so time and memory are linear in the levels.
 * Least squares does the same in partition.c, but for sparse sums in double-double. These are dense
 * doubles, and are eliminated at every step of a search.
 */
#pragma once

#include "estimators/squares/least_squares.h"

/* A row for each coordinate: the lower triangle of A, then C with D's diagonal as a last column. */
typedef Matrix Bordered;

static inline taut_status bordered_new(Arena *arena, size_t shared, size_t levels, Bordered *sums,
                                       taut_error *error) {
    return matrix_new(arena, shared + levels, shared + 1, false, sums, error);
}

static inline double doubles_dot(const double *a, const double *b, size_t length) {
    return numbers_dot((Numbers){a, NULL}, (Numbers){b, NULL}, length).high;
}

/* A positive semi-definite matrix, ready for solving. */
typedef struct {
    size_t shared, levels;
    double *reciprocals;  /* of D; 0 where that is */
    Matrix slopes;        /* the transpose of inverse(D) C */
    LeastSquares reduced; /* of A - C' inverse(D) C */
    bool singular;        /* the others determine some coordinate, to about 12 digits */
    double *scratch;
    Team *team;
} Elimination;

/* `team` may be NULL. */
taut_status bordered_eliminate(Arena *arena, const Bordered *sums, Team *team, Elimination *work,
                               taut_error *error);

/* A coordinate that the others determine gets 0. */
void bordered_solve(const Elimination *work, const double *right_side, double *solution);

/* The symmetric matrix left * right' + right * left' + diagonal. */
typedef struct {
    Matrix left, right;
    double *diagonal; /* may be NULL */
} Factored;

/* inverse(bread) * meat * inverse(bread), for a bread that is not singular. */
taut_status bordered_sandwich(Arena *arena, const Elimination *bread, const Bordered *meat,
                              Factored *sandwich, taut_error *error);
