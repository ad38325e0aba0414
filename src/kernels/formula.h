/* Kernels for what formulas and conditions compute, beyond the arithmetic of algebra.h. NaN stands
 * for a missing value, and spreads as NA does in R. */
#pragma once

#include "base/dd.h"

/* What a comparison gives for each order of its sides. */
typedef struct {
    double less, equal, greater;
} Outcomes;

typedef struct {
    /* Numbers are equal if they round to the same double, so that 0.1 * 3 == 0.3. Only among
     * integers too large for a double do the low words count. */
    void (*compare)(Numbers a, Numbers b, Outcomes outcomes, size_t length, double *out);

    /* "Or" if `decisive` is true, and "and" if it is false: a side that has that truth value
     * settles the answer, even if the other is missing. Any number but 0 is true. */
    void (*join)(const double *a, const double *b, bool decisive, size_t length, double *out);

    /* log(x + plus), to within a unit in the last place. Every kernel set gives the same bits, so
     * that factor(log(x)) has the same levels on every machine. */
    void (*logarithm)(Numbers x, double plus, size_t length, double *out);

    /* The sine or cosine of 2 pi x / period. The phase is found in x's own units, which is exact
     * for whole seconds however far they are from 1970. Every kernel set gives the same bits. */
    void (*wave)(const double *x, double period, bool cosine, size_t length, double *out);
} FormulaKernels;
