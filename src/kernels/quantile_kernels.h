/* The kernels of quantile.h that judge rows by their residuals. Lanes hold consecutive rows. */
#pragma once

#include "kernels/panel_kernels.h"

KERNEL_INLINE Lanes check_slope(Lanes residual, double quantile) {
    return quantile - lanes_keep(residual <= 0, lanes_all(1));
}

static Placing settle_kernel(CheckLoss loss, Settling settling, double *fitted) {
    Lanes total = {0};
    LaneMask above = {0};
    LaneMask off = {0};
    for (size_t at = 0; at < loss.length; at += LANES) {
        size_t count = loss.length - at;
        Lanes target = lanes_load_some(settling.targets + at, count);
        Lanes size = lanes_load_some(settling.sizes + at, count) + lanes_abs(target);
        Lanes weight = lanes_load_some(loss.weights + at, count);
        Lanes residual = target - lanes_load_some(fitted + at, count);
        LaneMask real = lanes_abs(residual) > size * settling.share + settling.floor;
        residual = lanes_keep(real, residual);
        lanes_store_some(fitted + at, residual, count);
        total += weight * check_slope(residual, loss.quantile) * residual;
        above -= residual > 0;
        off -= real;
    }
    Placing placing = {.loss = lanes_sum(total), .on = (int64_t)loss.length};
    for (size_t i = 0; i < LANES; i++) {
        placing.above += above[i];
        placing.on -= off[i];
    }
    return placing;
}

static void pull_kernel(CheckLoss loss, const double *residuals, double *pulls) {
    for (size_t at = 0; at < loss.length; at += LANES) {
        size_t count = loss.length - at;
        Lanes slope = check_slope(lanes_load_some(residuals + at, count), loss.quantile);
        lanes_store_some(pulls + at, slope * lanes_load_some(loss.weights + at, count), count);
    }
}

static double pull_rounded_kernel(const Rounding *given, double *pulls) {
    Rounding rounding = *given;
    double quantile = rounding.loss.quantile;
    double gain = 0.5 / rounding.width;
    Lanes total = {0};
    for (size_t at = 0; at < rounding.loss.length; at += LANES) {
        size_t count = rounding.loss.length - at;
        Lanes change = lanes_load_some(rounding.changes + at, count);
        Lanes residual = lanes_load_some(rounding.residuals + at, count) - rounding.step * change;
        Lanes slope = residual * gain * lanes_load_some(rounding.sharpness + at, count);
        slope = lanes_max(lanes_min(slope, lanes_all(quantile)), lanes_all(quantile - 1));
        Lanes pull = slope * lanes_load_some(rounding.loss.weights + at, count);
        lanes_store_some(pulls + at, pull, count);
        total += pull * change;
    }
    return lanes_sum(total);
}

/* The bound is the greatest of the least steps of 16 interleaved runs of rows. */
static double approach_kernel(const Approach *given, double *steps) {
    enum { RUNS = 16 / LANES };
    Approach approach = *given;
    Lanes least[RUNS];
    for (size_t r = 0; r < RUNS; r++)
        least[r] = lanes_all(INFINITY);
    for (size_t at = 0; at < approach.length; at += LANES) {
        size_t count = approach.length - at;
        Lanes change = lanes_load_some(approach.changes + at, count) * approach.direction;
        LaneMask met = lanes_load_some(approach.sides + at, count) * change >
                       lanes_load_some(approach.sizes + at, count) * approach.unmoved;
        Lanes step = lanes_load_some(approach.residuals + at, count) / change;
        step = lanes_select(met, step, lanes_all(INFINITY));
        lanes_store_some(steps + at, step, count);
        least[at / LANES % RUNS] = lanes_min(step, least[at / LANES % RUNS]);
    }
    double bound = 0;
    for (size_t i = 0; i < RUNS * (size_t)LANES; i++) {
        double step = least[i / LANES][i % LANES];
        bound = step > bound && step < INFINITY ? step : bound;
    }
    return bound;
}

/* Appends the rows from `at` whose lanes are set, and returns the list's new length. Rows are
 * mostly rare, so their bits are gathered for a whole run before any branch depends on them. */
KERNEL_INLINE size_t list_rows(uint64_t bits, size_t at, size_t length, uint32_t *rows,
                               size_t listed) {
    if (length - at < 64)
        bits &= (UINT64_C(1) << (length - at)) - 1;
    for (; bits; bits &= bits - 1)
        rows[listed++] = (uint32_t)at + (uint32_t)__builtin_ctzll(bits);
    return listed;
}

KERNEL_INLINE LaneMask draw_step(const Lottery *lottery, size_t at, size_t count,
                                 Lanes *clearance) {
    Lanes residual = lanes_load_some(lottery->residuals + at, count);
    Lanes leverage = lanes_load_some(lottery->leverages + at, count);
    Lanes draw = lanes_load_some(lottery->draws + at, count) + lottery->offset;
    draw -= lanes_keep(draw >= 1, lanes_all(1));
    Lanes floor = lanes_select(residual > 0, lanes_all(lottery->floor_above),
                               lanes_all(lottery->floor_below));
    Lanes reach = leverage * lottery->reach;
    Lanes squared = residual * residual;
    LaneMask wins = (draw - leverage * floor) * squared <= reach * reach;
    /* A winner's lane becomes NaN, which the minimum passes over. Lanes past the end all win. */
    Lanes clear = squared / lanes_load_some(lottery->spreads + at, count);
    *clearance = lanes_min((Lanes)((LaneMask)clear | wins), *clearance);
    return wins;
}

static size_t draw_kernel(Lottery *given, uint32_t *winners) {
    Lottery lottery = *given;
    Lanes clearance = lanes_all(lottery.clearance);
    size_t listed = 0;
    for (size_t run = 0; run < lottery.length; run += 64) {
        uint64_t bits = 0;
        size_t i = 0;
        for (; i < 64 && run + i + LANES <= lottery.length; i += LANES)
            bits |= (uint64_t)lanes_bits(draw_step(&lottery, run + i, LANES, &clearance)) << i;
        if (i < 64 && run + i < lottery.length)
            bits |= (uint64_t)lanes_bits(
                        draw_step(&lottery, run + i, lottery.length - run - i, &clearance))
                    << i;
        listed = list_rows(bits, run, lottery.length, winners, listed);
    }
    for (size_t i = 0; i < LANES; i++)
        given->clearance = clearance[i] < given->clearance ? clearance[i] : given->clearance;
    return listed;
}

static size_t within_kernel(const double *values, size_t length, double bound, uint32_t *rows) {
    size_t listed = 0;
    for (size_t run = 0; run < length; run += 64) {
        uint64_t bits = 0;
        for (size_t i = 0; i < 64 && run + i < length; i += LANES) {
            Lanes value = lanes_load_some(values + run + i, length - run - i);
            bits |= (uint64_t)lanes_bits(value <= bound) << i;
        }
        listed = list_rows(bits, run, length, rows, listed);
    }
    return listed;
}

static size_t bracket_kernel(const double *values, const double *weights, size_t length,
                             Bracketing *sums, uint32_t *rows) {
    Lanes low = lanes_all(sums->low);
    Lanes high = lanes_all(sums->high);
    Lanes below = {0};
    Lanes at_low = {0};
    Lanes at_high = {0};
    Lanes all = {0};
    size_t listed = 0;
    for (size_t run = 0; run < length; run += 64) {
        uint64_t bits = 0;
        for (size_t i = 0; i < 64 && run + i < length; i += LANES) {
            Lanes value = lanes_load_some(values + run + i, length - run - i);
            Lanes weight = lanes_load_some(weights + run + i, length - run - i);
            below += lanes_keep(value < low, weight);
            at_low += lanes_keep(value == low, weight);
            at_high += lanes_keep(value == high, weight);
            all += weight;
            bits |= (uint64_t)(lanes_bits(value > low) & lanes_bits(value < high)) << i;
        }
        listed = list_rows(bits, run, length, rows, listed);
    }
    sums->below = lanes_sum(below);
    sums->at_low = lanes_sum(at_low);
    sums->at_high = lanes_sum(at_high);
    sums->all = lanes_sum(all);
    return listed;
}

/* Here lanes hold consecutive entries of a row. */
KERNEL_INLINE void update_row(RankOneUpdate update, size_t j, bool priced) {
    double *row = update.matrix + j * update.stride;
    Lanes factor = lanes_all(-update.factors[j]);
    Lanes gradient = lanes_all(update.gradient[j]);
    Lanes mass = lanes_all(update.masses[j]);
    for (size_t k = 0; k < update.stride; k += LANES) {
        Lanes old = lanes_load(row + k);
        Lanes entry = lanes_multiply_add(factor, lanes_load(update.line + k), old);
        entry = lanes_keep(lanes_abs(entry) > lanes_abs(old) * update.cancelled, entry);
        lanes_store(row + k, entry);
        if (!priced)
            continue;
        lanes_store(update.products + k,
                    lanes_multiply_add(gradient, entry, lanes_load(update.products + k)));
        entry *= mass;
        lanes_store(update.squares + k,
                    lanes_multiply_add(entry, entry, lanes_load(update.squares + k)));
    }
}

static void update_kernel(const RankOneUpdate *given) {
    RankOneUpdate update = *given;
    if (update.products) {
        memset(update.products, 0, update.stride * sizeof(double));
        memset(update.squares, 0, update.stride * sizeof(double));
    }
    for (size_t j = 0; j < update.size; j++) {
        if (update.products)
            update_row(update, j, true);
        else if (update.factors[j] != 0)
            update_row(update, j, false);
    }
}

static const QuantileKernels quantile_kernels = {
    .apply = apply_kernel,
    .apply_slotted = apply_slotted_kernel,
    .approach = approach_kernel,
    .measure = measure_kernel,
    .project = project_kernel,
    .settle = settle_kernel,
    .pull = pull_kernel,
    .pull_rounded = pull_rounded_kernel,
    .draw = draw_kernel,
    .within = within_kernel,
    .bracket = bracket_kernel,
    .update = update_kernel,
};
