/* The kernels of quantile.h. Lanes hold consecutive rows.
 *
 * Panels are swept a few columns at a time, which keeps the streams from memory few enough to be
 * prefetched. A row's arithmetic does not depend on where in a panel the row lies. */
#pragma once

#include "kernels/lanes.h"
#include "kernels/quantile.h"

enum { SWEPT_COLUMNS = 4, TILE_COLUMNS = 16, TILE_VECTORS = 4 };

typedef enum { WITH_SUMS, WITH_SIZES, WITH_SQUARES } Outputs; /* each with those before it */

/* A few vectors of rows stay in registers while they meet columns `first` to `end`. `count` is the
 * number of rows in each vector. */
KERNEL_INLINE void measure_tile(Panel panel, const Measuring *m, Outputs outputs, size_t first,
                                size_t end, size_t at, size_t vectors, size_t count) {
    Lanes sums[TILE_VECTORS] = {0};
    Lanes sizes[TILE_VECTORS] = {0};
    Lanes squares[TILE_VECTORS] = {0};
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        size_t row = at + v * LANES;
        if (first)
            sums[v] = lanes_load_some(m->sums + row, count);
        if (first && outputs >= WITH_SIZES)
            sizes[v] = lanes_load_some(m->sizes + row, count);
        if (outputs == WITH_SQUARES)
            squares[v] = first ? lanes_load_some(m->squares + row, count) : lanes_all(m->least);
    }
    for (size_t j = first; j < end; j++) {
        Lanes factor = lanes_all(m->factors[j]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            Lanes value = lanes_load_some(panel.columns[j] + at + v * LANES, count);
            sums[v] = lanes_multiply_add(value, factor, sums[v]);
            sizes[v] = lanes_multiply_add(lanes_abs(value), lanes_abs(factor), sizes[v]);
            if (outputs == WITH_SQUARES) {
                value -= m->centres[j];
                squares[v] = lanes_multiply_add(value * value, lanes_all(m->scales[j]), squares[v]);
            }
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        lanes_store_some(m->sums + at + v * LANES, sums[v], count);
        if (outputs >= WITH_SIZES)
            lanes_store_some(m->sizes + at + v * LANES, sizes[v], count);
        if (outputs == WITH_SQUARES)
            lanes_store_some(m->squares + at + v * LANES, squares[v], count);
    }
}

KERNEL_INLINE void measure_panel(Panel panel, Measuring measuring, Outputs outputs) {
    size_t vectors = outputs == WITH_SQUARES ? TILE_VECTORS / 2 : TILE_VECTORS;
    size_t first = 0;
    do {
        size_t end = panel.width - first > TILE_COLUMNS ? first + TILE_COLUMNS : panel.width;
        size_t at = 0;
        for (; at + vectors * LANES <= panel.length; at += vectors * LANES)
            measure_tile(panel, &measuring, outputs, first, end, at, vectors, LANES);
        for (; at < panel.length; at += LANES)
            measure_tile(panel, &measuring, outputs, first, end, at, 1, panel.length - at);
        first = end;
    } while (first < panel.width);
}

static void apply_kernel(Panel panel, const double *factors, double *sums, double *sizes) {
    Measuring measuring = {.factors = factors, .sums = sums, .sizes = sizes};
    if (sizes)
        measure_panel(panel, measuring, WITH_SIZES);
    else
        measure_panel(panel, measuring, WITH_SUMS);
}

KERNEL_INLINE void slotted_step(const double *values, const int32_t *slots, const double *factors,
                                double *sums, double *sizes, size_t at, size_t count) {
    Lanes terms = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++)
        terms[i] = i < count ? factors[slots[at + i]] : 0;
    terms *= lanes_load_some(values + at, count);
    lanes_store_some(sums + at, lanes_load_some(sums + at, count) + terms, count);
    if (sizes)
        lanes_store_some(sizes + at, lanes_load_some(sizes + at, count) + lanes_abs(terms), count);
}

static void apply_slotted_kernel(Panel column, const int32_t *slots, const double *factors,
                                 double *sums, double *sizes) {
    const double *values = *column.columns;
    size_t at = 0;
    for (; at + LANES <= column.length; at += LANES)
        slotted_step(values, slots, factors, sums, sizes, at, LANES);
    slotted_step(values, slots, factors, sums, sizes, at, column.length - at);
}

/* With AVX-512, eight rows that lie within sixteen take one permutation, as most training rows do.
 */
static void gather_kernel(const double *values, const uint16_t *rows, size_t count, double centre,
                          double *out) {
    size_t at = 0;
#if defined(KERNEL_SET_AVX512) && !defined(TAUT_EMULATE_AVX512)
    for (; at + 2 * (size_t)LANES <= count; at += LANES) {
        const double *first = values + rows[at];
        if (rows[at + LANES - 1] - rows[at] >= 2 * LANES) {
            for (size_t i = at; i < at + LANES; i++)
                out[i] = values[rows[i]] - centre;
            continue;
        }
        __m512i places =
            _mm512_cvtepu16_epi64(_mm_loadu_si128((const void *)(rows + at))) - rows[at];
        lanes_store(out + at,
                    _mm512_permutex2var_pd(lanes_load(first), places, lanes_load(first + LANES)) -
                        centre);
    }
#endif
    for (; at < count; at++)
        out[at] = values[rows[at]] - centre;
}

static void measure_kernel(Panel panel, const Measuring *measuring) {
    measure_panel(panel, *measuring, WITH_SQUARES);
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
    .gather = gather_kernel,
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
