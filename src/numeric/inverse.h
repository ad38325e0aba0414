/* The inverse C of X'X, in a form that stays small when a factor has thousands of levels.
 *
 * Columns are either kept or eliminated. The eliminated fall into cells, and those of different
 * cells are orthogonal, so their own products D are block diagonal. With G the slopes of the kept
 * columns on the eliminated, and V the inverse of the products of what that leaves of the kept,
 *
 *     C = |  V      -V G'                |   kept
 *         | -G V     inverse(D) + G V G' |   eliminated
 *
 * A column's place is where it stands in that order. An aliased column's entries are 0. */
#pragma once

#include "numeric/sparse.h"

/* What goes with an eliminated column. */
typedef struct {
    uint32_t first, count; /* the eliminated columns of its cell */
} CellSpan;

typedef struct {
    size_t count; /* of columns; 0 if there is no inverse */
    /* C's kept columns, by place: V and then, if inverse_expand has added it, -G V. */
    Matrix kept;

    /* The rest is empty if every column is kept. */
    size_t *places;  /* of each column */
    size_t *columns; /* at each place */
    /* These have a row for each eliminated column. */
    Sparse slopes; /* G */
    CellSpan *cells;
    Matrix own, within; /* inverse(D), and C, against each column of the cell */
} Inverse;

/* A symmetric matrix, given in both triangles. */
static inline Inverse inverse_of_matrix(Matrix matrix) {
    return (Inverse){.count = matrix.rows, .kept = matrix};
}

static inline size_t inverse_place(const Inverse *inverse, size_t column) {
    return inverse->places ? inverse->places[column] : column;
}

static inline size_t inverse_column(const Inverse *inverse, size_t place) {
    return inverse->columns ? inverse->columns[place] : place;
}

/* For places whose entry `kept` does not hold, the later first. */
Dd inverse_eliminated_entry(const Inverse *inverse, size_t later, size_t earlier);

/* No row of X has columns of two cells, so their entry is never needed, and is given as 0. */
static inline Dd inverse_entry(const Inverse *inverse, size_t i, size_t j) {
    size_t later = size_max(inverse_place(inverse, i), inverse_place(inverse, j));
    size_t earlier = size_min(inverse_place(inverse, i), inverse_place(inverse, j));
    if (later < inverse->kept.rows && earlier < inverse->kept.columns)
        return matrix_get(&inverse->kept, later, earlier);
    return inverse_eliminated_entry(inverse, later, earlier);
}

/* Stores -G V, whose entries otherwise cost a row of G each. */
taut_status inverse_expand(Arena *arena, Inverse *inverse, Team *team, taut_error *error);

/* a' C b for each a and b of a pair, which are rows of X or sums of them. */
taut_status inverse_products(Arena *arena, const Inverse *inverse, const SparseRow pair[2],
                             double products[2][2], taut_error *error);

void inverse_transfer(Wire *wire, Inverse *inverse);
