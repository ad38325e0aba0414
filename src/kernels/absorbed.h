/* Kernels for absorbed effects. They work on four columns at once, so that a level's four numbers
 * come in one visit to memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { QUAD_LANES = 4 };

typedef double Quad __attribute__((vector_size(QUAD_LANES * sizeof(double)), aligned(16)));

/* Some rows' levels. Each factor's run has `stride` entries. */
typedef struct {
    uint32_t *levels;
    size_t factor_count, stride;
    size_t count;
} LevelRows;

/* A run of the groups of estimators/absorbed/reduced.h, where the arrays are described. */
typedef struct {
    size_t first, end;
    size_t width; /* at least 1 */
    const uint32_t *starts, *unknowns, *levels;
    const double *weights, *group_weights;
} Groups;

/* A row of a symmetric matrix. Its first `own_count` entries are a Laplacian's edges, which stand
 * in both their rows and imply the diagonal. The others stand only here. */
typedef struct {
    uint32_t own_count, count;
    uint32_t *columns;
    double *values;
} EntryRow;

/* Eliminating a vertex of a graph gives each of its neighbours a share of its flow. */
typedef struct {
    uint32_t vertex, count; /* of its shares */
    double inverse;         /* of its edges' total weight, or 0 */
} Pivot;

typedef struct {
    uint32_t vertex;
    double share;
} FlowShare;

typedef struct {
    Pivot *pivots; /* in the order of elimination */
    size_t count;
    FlowShare *shares;
} LaplacianFactor;

typedef struct {
    /* The next two take four columns, `stride` apart. Each row loses the effects of its levels. */
    void (*subtract_effects)(const LevelRows *rows, const Quad *effects, double *columns,
                             size_t stride);
    /* out[i] = weights[i] * row i. NULL weights are 1. */
    void (*weigh_rows)(const double *columns, size_t stride, const double *weights, size_t count,
                       Quad *out);
    void (*add_to_levels)(const LevelRows *rows, const Quad *values, Quad *sums);

    /* out += the groups' part of S in */
    void (*multiply_groups)(const Groups *groups, const Quad *in, Quad *out);
    /* out += each cell's weight times its group's mean, whose total is in `sums` */
    void (*spread_means)(const Groups *groups, const Quad *sums, Quad *out);
    /* Each group's total in `sums` loses what the unknowns account for. */
    void (*subtract_unknowns)(const Groups *groups, const Quad *unknowns, Quad *sums);

    /* out += the matrix times `in` */
    void (*multiply_entries)(const EntryRow *rows, size_t count, const Quad *in, Quad *out);
    /* In place. One vertex of each component gets 0. */
    void (*solve_laplacian)(const LaplacianFactor *factor, Quad *vector);
} AbsorbedKernels;
