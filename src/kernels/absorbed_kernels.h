/* The kernels of absorbed.h. They wait on memory, so even the widest set uses four lanes. */
#pragma once

#include "kernels/absorbed.h"
#include "kernels/lanes.h"

/* ---- Rows ----------------------------------------------------------------------------------- */

KERNEL_INLINE void quads_transpose(Quad quads[QUAD_LANES]) {
    Quad a = __builtin_shufflevector(quads[0], quads[1], 0, 4, 2, 6);
    Quad b = __builtin_shufflevector(quads[0], quads[1], 1, 5, 3, 7);
    Quad c = __builtin_shufflevector(quads[2], quads[3], 0, 4, 2, 6);
    Quad d = __builtin_shufflevector(quads[2], quads[3], 1, 5, 3, 7);
    quads[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
    quads[1] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
    quads[2] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
    quads[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}

KERNEL_INLINE Quad quad_load(const double *from) {
    Quad quad;
    memcpy(&quad, from, sizeof quad);
    return quad;
}

static void subtract_effects(const LevelRows *given, const Quad *effects, double *columns,
                             size_t stride) {
    const LevelRows rows = *given;
    size_t i = 0;
    for (; i + QUAD_LANES <= rows.count; i += QUAD_LANES) {
        Quad totals[QUAD_LANES] = {{0}};
        for (size_t f = 0; f < rows.factor_count; f++) {
            UNROLLED
            for (size_t k = 0; k < QUAD_LANES; k++)
                totals[k] += effects[rows.levels[f * rows.stride + i + k]];
        }
        quads_transpose(totals);
        UNROLLED
        for (size_t k = 0; k < QUAD_LANES; k++) {
            Quad left = quad_load(&columns[k * stride + i]) - totals[k];
            memcpy(&columns[k * stride + i], &left, sizeof left);
        }
    }
    for (; i < rows.count; i++) {
        Quad total = {0};
        for (size_t f = 0; f < rows.factor_count; f++)
            total += effects[rows.levels[f * rows.stride + i]];
        for (size_t k = 0; k < QUAD_LANES; k++)
            columns[k * stride + i] -= total[k];
    }
}

static void weigh_rows(const double *columns, size_t stride, const double *weights, size_t count,
                       Quad *out) {
    size_t i = 0;
    for (; i + QUAD_LANES <= count; i += QUAD_LANES) {
        Quad scale = weights ? quad_load(&weights[i]) : (Quad){1, 1, 1, 1};
        Quad quads[QUAD_LANES];
        UNROLLED
        for (size_t k = 0; k < QUAD_LANES; k++)
            quads[k] = scale * quad_load(&columns[k * stride + i]);
        quads_transpose(quads);
        UNROLLED
        for (size_t k = 0; k < QUAD_LANES; k++)
            out[i + k] = quads[k];
    }
    for (; i < count; i++)
        for (size_t k = 0; k < QUAD_LANES; k++)
            out[i][k] = (weights ? weights[i] : 1) * columns[k * stride + i];
}

static void add_to_levels(const LevelRows *given, const Quad *values, Quad *sums) {
    const LevelRows rows = *given;
    for (size_t f = 0; f < rows.factor_count; f++)
        for (size_t i = 0; i < rows.count; i++)
            sums[rows.levels[f * rows.stride + i]] += values[i];
}

/* ---- Groups --------------------------------------------------------------------------------- */

/* The commonest shapes get loops of their own, in which they are constants. */
#define FOR_EACH_SHAPE(loop, given, ...)                                                           \
    do {                                                                                           \
        Groups shaped = *(given);                                                                  \
        if (shaped.width == 1)                                                                     \
            loop(shaped, 1, shaped.weights, __VA_ARGS__);                                          \
        else if (shaped.width == 2 && !shaped.weights)                                             \
            loop(shaped, 2, NULL, __VA_ARGS__);                                                    \
        else                                                                                       \
            loop(shaped, shaped.width, shaped.weights, __VA_ARGS__);                               \
    } while (0)

KERNEL_INLINE Quad cell_height(const uint32_t *unknowns, size_t width, const Quad *in) {
    Quad height = in[unknowns[0]];
    for (size_t f = 1; f < width; f++)
        height += in[unknowns[f]];
    return height;
}

KERNEL_INLINE Quad weighed(const double *weights, size_t cell, Quad quad) {
    return weights ? weights[cell] * quad : quad;
}

KERNEL_INLINE Quad group_total(Groups groups, size_t width, const double *weights, size_t group,
                               const Quad *in) {
    Quad total = {0};
    for (size_t cell = groups.starts[group], end = groups.starts[group + 1]; cell < end; cell++)
        total += weighed(weights, cell, cell_height(&groups.unknowns[cell * width], width, in));
    return total;
}

KERNEL_INLINE void multiply_shaped(Groups groups, size_t width, const double *weights,
                                   const Quad *in, Quad *out) {
    for (size_t group = groups.first; group < groups.end; group++) {
        Quad mean =
            1 / groups.group_weights[group] * group_total(groups, width, weights, group, in);
        for (size_t cell = groups.starts[group], end = groups.starts[group + 1]; cell < end;
             cell++) {
            const uint32_t *unknowns = &groups.unknowns[cell * width];
            Quad pull = weighed(weights, cell, cell_height(unknowns, width, in) - mean);
            for (size_t f = 0; f < width; f++)
                out[unknowns[f]] += pull;
        }
    }
}

KERNEL_INLINE void spread_shaped(Groups groups, size_t width, const double *weights,
                                 const Quad *sums, Quad *out) {
    for (size_t group = groups.first; group < groups.end; group++) {
        Quad mean = 1 / groups.group_weights[group] * sums[groups.levels[group]];
        for (size_t cell = groups.starts[group], end = groups.starts[group + 1]; cell < end; cell++)
            for (size_t f = 0; f < width; f++)
                out[groups.unknowns[cell * width + f]] += weighed(weights, cell, mean);
    }
}

KERNEL_INLINE void subtract_shaped(Groups groups, size_t width, const double *weights,
                                   const Quad *in, Quad *sums) {
    for (size_t group = groups.first; group < groups.end; group++)
        sums[groups.levels[group]] -= group_total(groups, width, weights, group, in);
}

static void multiply_groups(const Groups *groups, const Quad *in, Quad *out) {
    FOR_EACH_SHAPE(multiply_shaped, groups, in, out);
}

static void spread_means(const Groups *groups, const Quad *sums, Quad *out) {
    FOR_EACH_SHAPE(spread_shaped, groups, sums, out);
}

static void subtract_unknowns(const Groups *groups, const Quad *unknowns, Quad *sums) {
    FOR_EACH_SHAPE(subtract_shaped, groups, unknowns, sums);
}

/* ---- Sparse matrices ------------------------------------------------------------------------ */

static void multiply_entries(const EntryRow *rows, size_t count, const Quad *in, Quad *out) {
    for (size_t i = 0; i < count; i++) {
        EntryRow row = rows[i];
        Quad own = in[i];
        Quad along = {0};
        Quad across = {0};
        for (size_t e = 0; e < row.own_count; e++)
            along += row.values[e] * (own - in[row.columns[e]]);
        for (size_t e = row.own_count; e < row.count; e++) {
            across += row.values[e] * in[row.columns[e]];
            out[row.columns[e]] += row.values[e] * own;
        }
        out[i] += along + across;
    }
}

static void solve_laplacian(const LaplacianFactor *given, Quad *vector) {
    const LaplacianFactor factor = *given;
    const FlowShare *share = factor.shares;
    for (size_t k = 0; k < factor.count; k++) {
        Pivot pivot = factor.pivots[k];
        Quad own = vector[pivot.vertex];
        for (const FlowShare *end = share + pivot.count; share < end; share++)
            vector[share->vertex] += share->share * own;
        vector[pivot.vertex] = pivot.inverse * own;
    }
    for (size_t k = factor.count; k-- > 0;) {
        Pivot pivot = factor.pivots[k];
        Quad own = vector[pivot.vertex];
        share -= pivot.count;
        for (size_t i = 0; i < pivot.count; i++)
            own += share[i].share * vector[share[i].vertex];
        vector[pivot.vertex] = own;
    }
}

static const AbsorbedKernels absorbed_kernels = {
    .subtract_effects = subtract_effects,
    .weigh_rows = weigh_rows,
    .add_to_levels = add_to_levels,
    .multiply_groups = multiply_groups,
    .spread_means = spread_means,
    .subtract_unknowns = subtract_unknowns,
    .multiply_entries = multiply_entries,
    .solve_laplacian = solve_laplacian,
};
