/* The sizes of the errors in a fit's sums. docs/numerics.md explains the model. */
#pragma once

#include "estimators/squares/normal.h"
#include "estimators/squares/problem.h"

/* Replaces the constant's sums, which were taken in doubles, by the totals of a factor's levels,
 * which are compensated. The reference level's sums are in effect the difference, and if that level
 * is rare, little would be left of them. */
void noise_total_by_levels(const Design *design, const Layout *layout, const Gram *gram);

/* Each fills `noise` for the problem's columns and its target: with the errors of summing and of
 * solving it, or with those of applying its solution to rows in doubles. */
void noise_of_solving(const Design *design, const SquaresFit *fit, const Problem *problem,
                      ColumnNoise *noise);
void noise_of_applying(const Design *design, const SquaresFit *fit, const Problem *problem,
                       ColumnNoise *noise);
