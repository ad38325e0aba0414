/* Sums of products in which the last coordinates, being the levels of one factor, never meet:
 *
 *     [ A  C' ]     A among the shared coordinates, C between levels and those, D diagonal
 *     [ C  D  ]
 *
 * Eliminating the levels leaves A - C' inverse(D) C, so time and memory are linear in the levels.
 */
#pragma once

#include "numeric/matrix.h"

/* A row for each coordinate: the lower triangle of A, then C with D's diagonal as a last column. */
typedef Matrix Bordered;

static inline taut_status bordered_new(Arena *arena, size_t shared, size_t levels, Bordered *sums,
                                       taut_error *error) {
    return matrix_new(arena, shared + levels, shared + 1, false, sums, error);
}

/* Solves a positive semi-definite system. A coordinate that the others determine to about 12 digits
 * gets 0, and makes the system `singular`. */
taut_status bordered_solve(Arena *arena, const Bordered *sums, const double *right_side,
                           double *solution, bool *singular, taut_error *error);

/* The symmetric matrix left * right' + right * left' + diagonal. */
typedef struct {
    Matrix left, right;
    double *diagonal; /* may be NULL */
} Factored;

/* inverse(bread) * meat * inverse(bread), unless the bread is `singular`. */
taut_status bordered_sandwich(Arena *arena, const Bordered *bread, const Bordered *meat,
                              Factored *sandwich, bool *singular, taut_error *error);
