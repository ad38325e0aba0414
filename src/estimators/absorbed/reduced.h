/* The effects' equations, D'WD a = D'Wx, with the largest factor eliminated.
 *
 * That factor's levels are here called groups. Given the other effects, a group's is the mean of
 * what they leave in its rows. What remains is S u = b, for the levels of the other factors, the
 * unknowns. S is the sum over groups of the products of those levels' indicators about their means
 * in the group. It is singular, and each factor's own block of it is a graph's Laplacian.
 *
 * Groups and unknowns are in the order of their first rows, so no sum depends on the codes. */
#pragma once

#include "base/team.h"
#include "estimators/absorbed/census.h"
#include "kernels/absorbed.h"

typedef struct {
    size_t group_count;
    const uint32_t *group_levels; /* see Numbering */
    uint32_t *starts;             /* of each group's cells, and their end */
    double *group_weights;

    size_t width;   /* how many other factors there are. The larger come first. */
    size_t *firsts; /* each one's first unknown, and then `size` */
    size_t size;
    uint32_t *levels;
    double *level_weights;
    /* For each unknown, the first of its factor's that groups connect it to. */
    uint32_t *components;
    double *shares; /* of its component's weight */

    uint32_t *unknowns;          /* for each cell, in each factor */
    const uint32_t *cell_counts; /* as in Census */
    double *weights;             /* as in Cells */

    /* Products are summed in parts, whose number does not depend on the threads. */
    size_t part_count;
    Quad *parts;
} Reduced;

taut_status reduced_build(Arena *arena, Team *team, const Cells *cells, const Census *census,
                          Reduced *reduced, taut_error *error);

static inline const uint32_t *reduced_cell(const Reduced *reduced, size_t cell) {
    return &reduced->unknowns[cell * reduced->width];
}

static inline double reduced_weight(const Reduced *reduced, size_t cell) {
    return reduced->weights ? reduced->weights[cell] : 1;
}

static inline size_t reduced_cell_count(const Reduced *reduced) {
    return reduced->starts[reduced->group_count];
}

/* Whether a group's cells are in more than one level of a factor. If not, it adds nothing to that
 * factor's rows of S. */
static inline bool group_moves(const Reduced *reduced, size_t group, size_t factor) {
    uint32_t first = reduced_cell(reduced, reduced->starts[group])[factor];
    for (size_t cell = reduced->starts[group] + 1; cell < reduced->starts[group + 1]; cell++)
        if (reduced_cell(reduced, cell)[factor] != first)
            return true;
    return false;
}

/* out = S in */
void reduced_multiply(const Reduced *reduced, Team *team, const Quad *in, Quad *out);

/* Makes b from D'Wx, given for every level. Returns the sum of squares that the groups explain. */
Quad reduced_right_side(const Reduced *reduced, Team *team, const Quad *sums, Quad *out);

/* Adds to every level's effect the solution of which `unknowns` are part. It uses up `sums`. */
void reduced_add_solution(const Reduced *reduced, Team *team, Quad *sums, const Quad *unknowns,
                          Quad *effects);
