/* The variances in a sandwich C M C, whose bread C is the inverse of X'WX. */
#pragma once

#include "numeric/gram.h"
#include "numeric/inverse.h"

typedef struct {
    /* Set these, and leave the rest zeroed */
    Arena *arena;
    Inverse bread;
    bool precise; /* work in double-double */
    Team *team;
    taut_error *error;

    /* What is kept of M, by place */
    Matrix product;   /* M times C's kept columns */
    Matrix by_cell;   /* for each absorbed column, M against each column of its cell */
    double *diagonal; /* of M */

    /* Scores wait to be multiplied together: as rows if some columns are absorbed, and otherwise
     * as the columns of a panel, from which M itself is formed. */
    size_t waiting;
    SparseRow *rows;
    Arena *band_arena;
    Matrix spread; /* one row, with its zeros */
    Matrix panel, meat;

    /* The outcome */
    Matrix half;       /* the covariance of the kept columns is half * V */
    double *variances; /* by column */
    double *terms;     /* by column: the size of the terms that its variance was summed from */
} Sandwich;

taut_status sandwich_start(Sandwich *sandwich);

/* M += the products of these columns. */
taut_status sandwich_add_products(Sandwich *sandwich, const Gram *gram, const GramColumn *columns);

/* M += score score'. */
taut_status sandwich_add_score(Sandwich *sandwich, const SparseRow *score);

taut_status sandwich_finish(Sandwich *sandwich);
