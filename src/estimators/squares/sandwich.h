/* The variances in a sandwich C M C, whose bread C is the inverse of X'WX. */
#pragma once

#include "numeric/gram.h"
#include "numeric/inverse.h"

typedef struct {
    /* Set these, and leave the rest zeroed */
    Arena *arena;
    Inverse bread;
    bool precise;    /* work in double-double */
    bool keeps_meat; /* form M itself, even if the variances do not need it */
    bool reduces;    /* slower, but loses fewer digits if columns are eliminated: see sandwich.c */
    Team *team;
    taut_error *error;

    /* What is kept of M, by place */
    Matrix right;     /* C's kept columns, or P */
    Matrix product;   /* M times those */
    Matrix by_cell;   /* for each eliminated column, M against each column of its cell */
    double *diagonal; /* of M */

    /* Scores wait to be multiplied together: as rows if some columns are eliminated, and as the
     * columns of a panel if M itself is formed. */
    bool subtracting;
    size_t waiting_rows, waiting_columns;
    SparseRow *rows;
    Arena *band_arena;
    Matrix spread; /* one row, with its zeros */
    Matrix panel;

    /* The outcome */
    Matrix meat;       /* M, by column, if it was formed */
    Matrix reduced;    /* S, if it is known: the covariance of the kept columns is V S V */
    Matrix half;       /* the covariance of the kept columns is half * V */
    double *variances; /* by column */
    double *terms;     /* by column: the size of the terms that its variance was summed from */
} Sandwich;

taut_status sandwich_start(Sandwich *sandwich);

/* M += the products of these columns. */
taut_status sandwich_add_products(Sandwich *sandwich, const Gram *gram, const GramColumn *columns);

/* M += score score'. */
taut_status sandwich_add_score(Sandwich *sandwich, const SparseRow *score);

/* From now on, M -= score score'. */
taut_status sandwich_turn_to_subtracting(Sandwich *sandwich);

taut_status sandwich_finish(Sandwich *sandwich);

/* Then C M C itself, if no column is eliminated. */
taut_status sandwich_covariance(const Sandwich *sandwich, Arena *arena, Matrix *covariance);
