/* The kernels of summary.h. Lanes hold consecutive rows. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/summary.h"

/* Lanes past the column's end hold NaN. */
KERNEL_INLINE Lanes load_or_nan(const double *from, size_t count) {
    if (__builtin_expect(count >= LANES, true))
        return lanes_load(from);
    Lanes lanes = lanes_all(NAN);
    memcpy(&lanes, from, count * sizeof *from);
    return lanes;
}

KERNEL_INLINE LaneMask lanes_are_numbers(Lanes lanes) {
    return lanes >= -INFINITY;
}

KERNEL_INLINE double count_lanes(LaneMask negated_counts) {
    return -lanes_sum(__builtin_convertvector(negated_counts, Lanes));
}

KERNEL_INLINE Spread spread_rows(const double *values, double origin, const double *weights,
                                 size_t length) {
    LaneMask counts = {0};
    Lanes sum = {0};
    Lanes squares = {0};
    Lanes least = lanes_all(INFINITY);
    Lanes greatest = -least;
    for (size_t at = 0; at < length; at += LANES) {
        Lanes value = load_or_nan(values + at, length - at);
        /* A lane of all ones is a NaN. */
        if (weights)
            value = (Lanes)((LaneMask)value | (lanes_load_some(weights + at, length - at) == 0));
        Lanes deviation = lanes_keep(lanes_are_numbers(value), value - origin);
        counts += lanes_are_numbers(value);
        sum += deviation;
        squares += deviation * deviation;
        least = lanes_min(value, least);
        greatest = lanes_max(value, greatest);
    }
    Spread spread = {count_lanes(counts), lanes_sum(sum), lanes_sum(squares), INFINITY, -INFINITY};
    for (size_t lane = 0; lane < LANES; lane++) {
        spread.least = least[lane] < spread.least ? least[lane] : spread.least;
        spread.greatest = greatest[lane] > spread.greatest ? greatest[lane] : spread.greatest;
    }
    return spread;
}

static Spread spread_kernel(const double *values, double origin, const double *weights,
                            size_t length) {
    return weights ? spread_rows(values, origin, weights, length)
                   : spread_rows(values, origin, NULL, length);
}

static PairSums pair_sums_kernel(const double *x, double x_origin, const double *y, double y_origin,
                                 size_t length) {
    LaneMask counts = {0};
    struct {
        Lanes x, y, xx, xy, yy;
    } sums = {0};
    for (size_t at = 0; at < length; at += LANES) {
        Lanes dx = load_or_nan(x + at, length - at) - x_origin;
        Lanes dy = load_or_nan(y + at, length - at) - y_origin;
        LaneMask both = lanes_are_numbers(dx) & lanes_are_numbers(dy);
        dx = lanes_keep(both, dx);
        dy = lanes_keep(both, dy);
        counts += both;
        sums.x += dx;
        sums.y += dy;
        sums.xx = lanes_multiply_add(dx, dx, sums.xx);
        sums.xy = lanes_multiply_add(dx, dy, sums.xy);
        sums.yy = lanes_multiply_add(dy, dy, sums.yy);
    }
    return (PairSums){count_lanes(counts), lanes_sum(sums.x),  lanes_sum(sums.y),
                      lanes_sum(sums.xx),  lanes_sum(sums.xy), lanes_sum(sums.yy)};
}

/* Compilers turn these two loops into vector code by themselves. */

static void losses_kernel(RowLoss loss, const double *errors, double scale, const double *weights,
                          size_t length, double *out) {
    for (size_t i = 0; i < length; i++)
        out[i] = weights[i] * row_loss(loss, scale * errors[i]);
}

static Sides sides_kernel(const double *errors, const double *targets, double centre,
                          const double *weights, size_t length) {
    Sides sides = {0};
    for (size_t i = 0; i < length; i++) {
        double rounding = prediction_rounding(targets[i], centre);
        sides.above += (size_t)((weights[i] != 0) & (errors[i] > rounding));
        sides.below += (size_t)((weights[i] != 0) & (-errors[i] > rounding));
    }
    return sides;
}

static const SummaryKernels summary_kernels = {
    .spread = spread_kernel,
    .pair_sums = pair_sums_kernel,
    .losses = losses_kernel,
    .sides = sides_kernel,
};
