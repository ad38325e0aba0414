/* The kernels of quantile.h. Lanes hold consecutive rows.
 *
 * Panels are swept a few columns at a time, which keeps the streams from memory few enough to be
 * prefetched. A row's arithmetic does not depend on where in a panel the row lies. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/quantile.h"

enum { SWEPT_COLUMNS = 4 };

/* Columns that are swept together, with a factor and a centre for each. */
typedef struct {
    const double *columns[SWEPT_COLUMNS];
    Lanes factors[SWEPT_COLUMNS], centres[SWEPT_COLUMNS];
    double *sums, *sizes;
} Sweep;

typedef enum { SWEEP_PRODUCTS, SWEEP_WITH_SIZES, SWEEP_SQUARES } SweepKind;

KERNEL_INLINE void sweep_step(const Sweep *sweep, SweepKind kind, size_t width, size_t at,
                              size_t count) {
    Lanes sum = lanes_load_some(sweep->sums + at, count);
    Lanes size = kind == SWEEP_WITH_SIZES ? lanes_load_some(sweep->sizes + at, count) : sum;
#pragma GCC unroll 4
    for (size_t j = 0; j < width; j++) {
        Lanes value = lanes_load_some(sweep->columns[j] + at, count);
        if (kind == SWEEP_SQUARES)
            value = (value - sweep->centres[j]) * (value - sweep->centres[j]);
        sum = lanes_multiply_add(value, sweep->factors[j], sum);
        size = lanes_multiply_add(lanes_abs(value), lanes_abs(sweep->factors[j]), size);
    }
    lanes_store_some(sweep->sums + at, sum, count);
    if (kind == SWEEP_WITH_SIZES)
        lanes_store_some(sweep->sizes + at, size, count);
}

KERNEL_INLINE void sweep_columns(Sweep sweep, SweepKind kind, size_t width, size_t length) {
    size_t at = 0;
    for (; at + LANES <= length; at += LANES)
        sweep_step(&sweep, kind, width, at, LANES);
    if (at < length)
        sweep_step(&sweep, kind, width, at, length - at);
}

KERNEL_INLINE void sweep_panel(Panel panel, SweepKind kind, const double *factors,
                               const double *centres, double *sums, double *sizes) {
    Sweep sweep = {.sums = sums, .sizes = sizes};
    for (size_t first = 0, width = 0; first < panel.width; first += width) {
        size_t left = panel.width - first;
        width = left >= SWEPT_COLUMNS ? SWEPT_COLUMNS : left >= 2 ? 2 : 1;
        for (size_t j = 0; j < width; j++) {
            sweep.columns[j] = panel.columns[first + j];
            sweep.factors[j] = lanes_all(factors[first + j]);
            sweep.centres[j] = lanes_all(kind == SWEEP_SQUARES ? centres[first + j] : 0);
        }
        if (width == SWEPT_COLUMNS)
            sweep_columns(sweep, kind, SWEPT_COLUMNS, panel.length);
        else if (width == 2)
            sweep_columns(sweep, kind, 2, panel.length);
        else
            sweep_columns(sweep, kind, 1, panel.length);
    }
}

static void apply_kernel(Panel panel, const double *factors, double *sums, double *sizes) {
    memset(sums, 0, panel.length * sizeof *sums);
    if (sizes) {
        memset(sizes, 0, panel.length * sizeof *sizes);
        sweep_panel(panel, SWEEP_WITH_SIZES, factors, NULL, sums, sizes);
    } else {
        sweep_panel(panel, SWEEP_PRODUCTS, factors, NULL, sums, NULL);
    }
}

static void add_squares_kernel(Panel panel, const double *centres, const double *scales,
                               double *sums) {
    sweep_panel(panel, SWEEP_SQUARES, scales, centres, sums, NULL);
}

KERNEL_INLINE void project_step(Panel panel, const double *pulls, bool magnitudes, size_t at,
                                size_t count, Lanes *totals) {
    Lanes pull = lanes_load_some(pulls + at, count);
#pragma GCC unroll 4
    for (size_t j = 0; j < panel.width; j++) {
        Lanes value = lanes_load_some(panel.columns[j] + at, count);
        totals[j] = lanes_multiply_add(magnitudes ? lanes_abs(value) : value, pull, totals[j]);
    }
}

KERNEL_INLINE void project_columns(Panel panel, const double *pulls, bool magnitudes,
                                   double *sums) {
    Lanes even[SWEPT_COLUMNS] = {0};
    Lanes odd[SWEPT_COLUMNS] = {0};
    size_t at = 0;
    for (; at + 2 * (size_t)LANES <= panel.length; at += 2 * (size_t)LANES) {
        project_step(panel, pulls, magnitudes, at, LANES, even);
        project_step(panel, pulls, magnitudes, at + LANES, LANES, odd);
    }
    for (; at < panel.length; at += LANES)
        project_step(panel, pulls, magnitudes, at, panel.length - at, even);
#pragma GCC unroll 4
    for (size_t j = 0; j < panel.width; j++)
        sums[j] += lanes_sum(even[j] + odd[j]);
}

KERNEL_INLINE void project_panel(Panel panel, const double *pulls, bool magnitudes, double *sums) {
    size_t j = 0;
    for (; j + SWEPT_COLUMNS <= panel.width; j += SWEPT_COLUMNS)
        project_columns((Panel){panel.columns + j, SWEPT_COLUMNS, panel.length}, pulls, magnitudes,
                        sums + j);
    for (; j + 2 <= panel.width; j += 2)
        project_columns((Panel){panel.columns + j, 2, panel.length}, pulls, magnitudes, sums + j);
    if (j < panel.width)
        project_columns((Panel){panel.columns + j, 1, panel.length}, pulls, magnitudes, sums + j);
}

static void project_kernel(Panel panel, const double *pulls, bool magnitudes, double *sums) {
    if (magnitudes)
        project_panel(panel, pulls, true, sums);
    else
        project_panel(panel, pulls, false, sums);
}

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
        slope = lanes_max(lanes_min(slope, lanes_all(0.5)), lanes_all(-0.5)) + (quantile - 0.5);
        Lanes pull = slope * lanes_load_some(rounding.loss.weights + at, count);
        lanes_store_some(pulls + at, pull, count);
        total += pull * change;
    }
    return lanes_sum(total);
}

static double clearance_kernel(const double *residuals, const double *weights,
                               const double *leverages, size_t length) {
    Lanes least = lanes_all(INFINITY);
    for (size_t at = 0; at < length; at += LANES) {
        Lanes residual = lanes_load_some(residuals + at, length - at);
        Lanes ratio = lanes_load_some(weights + at, length - at) /
                      lanes_load_some(leverages + at, length - at);
        least = lanes_min(residual * ratio * residual, least); /* NaN past the end is passed over */
    }
    double result = least[0];
    for (size_t i = 1; i < LANES; i++)
        result = least[i] < result ? least[i] : result;
    return result;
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

KERNEL_INLINE LaneMask draw_step(const Lottery *lottery, size_t at) {
    size_t count = lottery->length - at;
    Lanes residual = lanes_load_some(lottery->residuals + at, count);
    Lanes draw = lanes_load_some(lottery->draws + at, count) + lottery->offset;
    draw -= lanes_keep(draw >= 1, lanes_all(1));
    Lanes floor = lanes_max(residual * lottery->floor_above, residual * -lottery->floor_below);
    return draw * lanes_abs(residual) <=
           lanes_load_some(lottery->leverages + at, count) * (lottery->reach + floor);
}

static size_t draw_kernel(const Lottery *given, uint32_t *winners) {
    Lottery lottery = *given;
    size_t listed = 0;
    for (size_t run = 0; run < lottery.length; run += 64) {
        uint64_t bits = 0;
        for (size_t i = 0; i < 64 && run + i < lottery.length; i += LANES)
            bits |= (uint64_t)lanes_bits(draw_step(&lottery, run + i)) << i;
        listed = list_rows(bits, run, lottery.length, winners, listed);
    }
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
static void update_kernel(const RankOneUpdate *given) {
    RankOneUpdate update = *given;
    memset(update.products, 0, update.stride * sizeof(double));
    memset(update.squares, 0, update.stride * sizeof(double));
    for (size_t j = 0; j < update.size; j++) {
        double *row = update.matrix + j * update.stride;
        Lanes factor = lanes_all(-update.factors[j]);
        Lanes gradient = lanes_all(update.gradient[j]);
        Lanes mass = lanes_all(update.masses[j]);
        for (size_t k = 0; k < update.stride; k += LANES) {
            Lanes old = lanes_load(row + k);
            Lanes entry = lanes_multiply_add(factor, lanes_load(update.line + k), old);
            entry = lanes_keep(lanes_abs(entry) > lanes_abs(old) * update.cancelled, entry);
            lanes_store(row + k, entry);
            lanes_store(update.products + k,
                        lanes_multiply_add(gradient, entry, lanes_load(update.products + k)));
            entry *= mass;
            lanes_store(update.squares + k,
                        lanes_multiply_add(entry, entry, lanes_load(update.squares + k)));
        }
    }
}

static const QuantileKernels quantile_kernels = {
    .apply = apply_kernel,
    .add_squares = add_squares_kernel,
    .project = project_kernel,
    .settle = settle_kernel,
    .pull = pull_kernel,
    .pull_rounded = pull_rounded_kernel,
    .clearance = clearance_kernel,
    .draw = draw_kernel,
    .within = within_kernel,
    .bracket = bracket_kernel,
    .update = update_kernel,
};
