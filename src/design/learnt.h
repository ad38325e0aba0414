/* What a fit must know of its rows before it can make their features: the numbers that stand in for
 * missing cells, and the knots of splines. A design only has places for them, so folds can share a
 * design and still learn nothing from each other's rows. model/learning.h finds them. */
#pragma once

#include "design/design.h"

/* For one of Program.imputed. Both are weighted, and 0 if no fitted row had the number. */
typedef struct {
    double mean;
    double sd; /* once the missing ones are filled */
} Fill;

/* One of the levels that make up a cell. */
typedef struct {
    int32_t code;
    double share; /* over all its cells */
} CellLevel;

/* How the fitted rows' weight divides among a grouping's cells. */
typedef struct {
    double *shares;
    size_t count; /* later cells have none */
    size_t factor_count;
    CellLevel *levels; /* for each cell, for each factor; NULL if there is only one */
} CellShares;

static inline bool cell_has_share(const CellShares *cells, int32_t cell) {
    return (size_t)cell < cells->count && cells->shares[cell] > 0;
}

typedef struct Learnt {
    Fill *fills;
    size_t fill_count;
    double *knots; /* see Spline.first_knot */
    size_t knot_count;
    CellShares *groupings; /* none without --impute */
    size_t grouping_count;
} Learnt;

static inline bool design_learns(const Design *design) {
    return design->spec.impute || design->program.spline_count > 0;
}

/* Zeroed, and with no room for shares yet. */
taut_status learnt_init(Arena *arena, const Design *design, Learnt *learnt, taut_error *error);

/* Fills in CellShares.levels, once the cells' shares are known. */
taut_status learnt_cross_shares(Arena *arena, const Design *design, Learnt *learnt,
                                taut_error *error);

/* NULL stays NULL. */
void learnt_transfer(Wire *wire, const Learnt **learnt);
