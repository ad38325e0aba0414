/* The kernels of algebra.h that work down columns. Lanes hold consecutive rows, except in
 * `scatter`, where they hold one row's consecutive columns. */
#pragma once

#include "kernels/cross_kernels.h"
#include "kernels/picked_kernels.h"
#include "kernels/split_kernels.h"

/* For the first reader of a batch's column, which may run on into the next batch. */
KERNEL_INLINE void prefetch_next_batch(const void *cell, size_t length) {
    __builtin_prefetch((const void *)((uintptr_t)cell + length * sizeof(double)));
}

KERNEL_INLINE void scatter_rows(Scatter scatter, bool scaled, bool precise) {
    if (!precise)
        scatter.rows.low = NULL;
    for (size_t i = 0; i < scatter.count; i++) {
        size_t to = (size_t)scatter.cells[i] * scatter.stride;
        for (size_t j = 0; j < scatter.columns; j += LANES) {
            DdLanes term = load_numbers(scatter.rows, i * scatter.stride + j, LANES);
            if (scaled)
                term = dd_lanes_multiply(term, dd_lanes_all(numbers_at(scatter.entries, i)));
            DdLanes sum = {lanes_load(scatter.table.high + to + j),
                           lanes_load(scatter.table.low + to + j)};
            sum = dd_lanes_add(sum, term);
            if (precise)
                sum = dd_lanes_normal(sum);
            lanes_store(scatter.table.high + to + j, sum.high);
            lanes_store(scatter.table.low + to + j, sum.low);
        }
    }
}

static void scatter_kernel(const Scatter *scatter) {
    if (scatter->rows.low)
        scatter_rows(*scatter, scatter->entries.high != NULL, true);
    else if (scatter->entries.high)
        scatter_rows(*scatter, true, false);
    else
        scatter_rows(*scatter, false, false);
}

static void transpose_kernel(const double *rows, size_t stride, size_t row_count,
                             size_t column_count, double *out, size_t out_stride) {
    /* Rows are taken a cache line of output at a time. The last block in each direction overlaps
     * the one before it, so only a matrix smaller than a block needs scalar code. */
    enum { LINE = 8 };
    if (row_count < LINE || column_count < LANES) {
        for (size_t column = 0; column < column_count; column++)
            for (size_t row = 0; row < row_count; row++)
                out[column * out_stride + row] = rows[row * stride + column];
        return;
    }
    /* A CPU does not foresee reads that take turns among a few short rows. */
    enum { BYTES_AHEAD = 8192 };
    size_t row_bytes = stride * sizeof(double);
    size_t ahead = (BYTES_AHEAD / (LINE * row_bytes + 1) + 1) * LINE * row_bytes;
    for (size_t next_row = 0; next_row < row_count; next_row += LINE) {
        size_t first_row = size_min(next_row, row_count - LINE);
        for (size_t next_column = 0; next_column < column_count; next_column += LANES) {
            size_t column = size_min(next_column, column_count - LANES);
#pragma GCC unroll 8
            for (size_t part = 0; part < LINE; part += LANES) {
                size_t row = first_row + part;
                Lanes block[LANES];
#pragma GCC unroll 8
                for (size_t i = 0; i < LANES; i++) {
                    const double *from = rows + (row + i) * stride + column;
                    __builtin_prefetch((const void *)((uintptr_t)from + ahead));
                    block[i] = lanes_load(from);
                }
                lanes_transpose(block);
#pragma GCC unroll 8
                for (size_t i = 0; i < LANES; i++)
                    lanes_store(out + (column + i) * out_stride + row, block[i]);
            }
        }
    }
}

static void convert_integers_kernel(const void *int64s, size_t length, double *out) {
    const char *cells = int64s;
    size_t at = 0;
    for (LaneMask integers; at + LANES <= length; at += LANES) {
        prefetch_next_batch(cells + at * sizeof(int64_t), length);
        memcpy(&integers, cells + at * sizeof(int64_t), sizeof integers);
        lanes_store(out + at, __builtin_convertvector(integers, Lanes));
    }
    for (int64_t integer; at < length; at++) {
        memcpy(&integer, cells + at * sizeof integer, sizeof integer);
        out[at] = (double)integer;
    }
}

/* Low words are summed in plain doubles, so they are folded back after a few summands. */
static void combine_precisely(const Summand *summands, size_t summand_count, size_t length,
                              NumbersOut out) {
    enum { FEW = 8 };
    for (size_t first = 0; first < summand_count; first += FEW) {
        const Summand *end = summands + size_min(first + FEW, summand_count);
        for (size_t at = 0; at < length; at += LANES) {
            DdLanes sum = load_numbers(numbers_of(out), at, length - at);
            for (const Summand *summand = summands + first; summand < end; summand++) {
                DdLanes value = load_numbers(summand->column, at, length - at);
                if (summand->centre != 0)
                    value = dd_lanes_shift(value, summand->centre);
                sum = dd_lanes_add(sum, dd_lanes_multiply(value, dd_lanes_all(summand->factor)));
            }
            store_numbers(out, at, dd_lanes_normal(sum), length - at);
        }
    }
}

/* `vectors` sums at once hide the latency of each. */
KERNEL_INLINE void combine_run(const Summand *summands, size_t summand_count, size_t at,
                               size_t vectors, size_t count, double *out) {
    Lanes sums[8];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sums[v] = lanes_load_some(out + at + v * LANES, count);
    for (size_t j = 0; j < summand_count; j++) {
        Lanes factor = lanes_all(summands[j].factor.high);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            Lanes value = lanes_load_some(summands[j].column.high + at + v * LANES, count);
            sums[v] = lanes_multiply_add(value - summands[j].centre, factor, sums[v]);
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        lanes_store_some(out + at + v * LANES, sums[v], count);
}

static void combine_kernel(const Summand *summands, size_t summand_count, size_t length,
                           NumbersOut out) {
    enum { VECTORS = 8, RUN = VECTORS * LANES };
    if (out.low) {
        combine_precisely(summands, summand_count, length, out);
        return;
    }
    size_t at = 0;
    for (; at + RUN <= length; at += RUN)
        combine_run(summands, summand_count, at, VECTORS, LANES, out.high);
    if (at + RUN / 2 <= length) {
        combine_run(summands, summand_count, at, VECTORS / 2, LANES, out.high);
        at += RUN / 2;
    }
    for (; at < length; at += LANES)
        combine_run(summands, summand_count, at, 1, length - at, out.high);
}

static void shift_kernel(Numbers column, double shift, size_t length, NumbersOut out) {
    if (out.low) {
        for (size_t at = 0; at < length; at += LANES)
            store_numbers(out, at, dd_lanes_shift(load_numbers(column, at, length - at), shift),
                          length - at);
        return;
    }
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + LANES <= length; at += LANES)
        lanes_store(out.high + at, lanes_load(column.high + at) - shift);
    for (; at < length; at++)
        out.high[at] = column.high[at] - shift;
}

KERNEL_INLINE void widen_to(ValueRange *range, Lanes low, Lanes high) {
    /* After the first few rows of a table, it seldom has to. */
    if (lanes_bits((low < range->least) | (high > range->greatest)) == 0)
        return;
    for (size_t lane = 0; lane < LANES; lane++) {
        range->least = low[lane] < range->least ? low[lane] : range->least;
        range->greatest = high[lane] > range->greatest ? high[lane] : range->greatest;
    }
}

KERNEL_INLINE void find_range(const double *column, size_t length, ValueRange *range, double shift,
                              double *out) {
    enum { CHAINS = 2, STEP = CHAINS * LANES };
    Lanes least[CHAINS] = {lanes_all(range->least), lanes_all(range->least)};
    Lanes greatest[CHAINS] = {lanes_all(range->greatest), lanes_all(range->greatest)};
    size_t at = 0;
#pragma GCC unroll 2
    for (; at + STEP <= length; at += STEP) {
        for (size_t i = 0; i < CHAINS; i++) {
            Lanes value = lanes_load(column + at + i * LANES);
            least[i] = lanes_min(value, least[i]);
            greatest[i] = lanes_max(value, greatest[i]);
            if (out)
                lanes_store(out + at + i * LANES, value - shift);
        }
    }
    for (; at < length; at++) {
        least[0] = lanes_min(lanes_all(column[at]), least[0]);
        greatest[0] = lanes_max(lanes_all(column[at]), greatest[0]);
        if (out)
            out[at] = column[at] - shift;
    }
    widen_to(range, lanes_min(least[0], least[1]), lanes_max(greatest[0], greatest[1]));
}

static void widen_range_kernel(const double *column, size_t length, ValueRange *range, double shift,
                               double *out) {
    if (out)
        find_range(column, length, range, shift, out);
    else
        find_range(column, length, range, 0, NULL);
}

/* The last vector overlaps the one before it, so there are no entries left over. */
static void pick_and_widen_kernel(const double *column, const uint16_t *picks, size_t count,
                                  ValueRange *range, double shift, double *out) {
    if (count < LANES) {
        for (size_t i = 0; i < count; i++)
            out[i] = column[picks[i]];
        widen_range_kernel(out, count, range, shift, out);
        return;
    }
    Lanes low = lanes_all(range->least);
    Lanes high = lanes_all(range->greatest);
    for (size_t next = 0; next < count; next += LANES) {
        size_t at = size_min(next, count - LANES);
        Lanes value = {0};
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            value[i] = column[picks[at + i]];
        low = lanes_min(value, low);
        high = lanes_max(value, high);
        lanes_store(out + at, value - shift);
    }
    widen_to(range, low, high);
}

KERNEL_INLINE Lanes apply(Arithmetic operation, Lanes a, Lanes b) {
    switch (operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    default:
        return a / b;
    }
}

KERNEL_INLINE DdLanes apply_precisely(Arithmetic operation, DdLanes a, DdLanes b) {
    if (operation == ADD)
        return dd_lanes_add(a, b);
    if (operation == SUBTRACT)
        return dd_lanes_add(a, dd_lanes_negate(b));
    if (operation == MULTIPLY)
        return dd_lanes_multiply(a, b);
    DdLanes first = {a.high / b.high, {0}};
    DdLanes remainder = dd_lanes_add(a, dd_lanes_negate(dd_lanes_multiply(b, first)));
    return (DdLanes){first.high, (remainder.high + remainder.low) / b.high};
}

static void arithmetic_kernel(Arithmetic operation, Numbers a, Numbers b, size_t length,
                              NumbersOut out) {
    for (size_t at = 0; at < length; at += LANES) {
        size_t count = length - at;
        if (!out.low) {
            Lanes plain = apply(operation, lanes_load_some(a.high + at, count),
                                lanes_load_some(b.high + at, count));
            lanes_store_some(out.high + at, plain, count);
            continue;
        }
        DdLanes left = load_numbers(a, at, count);
        DdLanes rough = apply_precisely(operation, left, load_numbers(b, at, count));
        DdLanes result = dd_lanes_normal(rough);
        if (operation == ADD || operation == SUBTRACT) {
            /* 0.3 - 0.1 - 0.2 is 0: what is left of it is only the rounding of the low words. */
            LaneMask real = lanes_abs(result.high) > lanes_abs(left.high) * 0x1p-100;
            result = (DdLanes){lanes_keep(real, result.high), result.low};
        }
        /* An infinity makes the low word NaN. The answer is then the one that doubles give. */
        LaneMask finite = lanes_abs(result.low) < INFINITY;
        result.high = lanes_select(finite, result.high, rough.high);
        result.low = lanes_keep(finite & (result.high != 0), result.low);
        store_numbers(out, at, result, count);
    }
}

static bool all_finite_kernel(const double *column, size_t length) {
    /* x - x is 0 for a finite x, and NaN otherwise. */
    LaneMask bits = {0};
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + LANES <= length; at += LANES) {
        prefetch_next_batch(column + at, length);
        Lanes value = lanes_load(column + at);
        bits |= (LaneMask)(value - lanes_load(column + at));
    }
    bool finite = lanes_sum((Lanes)bits) == 0;
    for (; at < length; at++)
        finite &= isfinite(column[at]) != 0;
    return finite;
}

/* Gathering 64 rows' bits first leaves one unpredictable branch for all of them. */
static size_t list_not_finite_kernel(const double *column, size_t length, uint16_t *out) {
    size_t count = 0;
    for (size_t first = 0; first < length; first += 64) {
        uint64_t bits = 0;
        for (size_t at = first; at < size_min(first + 64, length); at += LANES) {
            LaneMask finite = lanes_abs(lanes_load_some(column + at, length - at)) < INFINITY;
            bits |= (uint64_t)lanes_bits(~finite) << (at - first);
        }
        for (; bits; bits &= bits - 1)
            out[count++] = (uint16_t)(first + (size_t)__builtin_ctzll(bits));
    }
    return count;
}

KERNEL_INLINE LaneMask has_fraction(Lanes magnitude) {
    return (magnitude < 0x1p52) & (magnitude + 0x1p52 - 0x1p52 != magnitude);
}

static void widen_magnitude_kernel(Numbers column, size_t length, Magnitude *magnitude) {
    Lanes largest = {0};
    LaneMask fraction = {0};
    for (size_t at = 0; at < length; at += LANES) {
        DdLanes value = load_numbers(column, at, length - at);
        largest = lanes_max(lanes_abs(value.high), largest);
        fraction |= has_fraction(lanes_abs(value.high)) | has_fraction(lanes_abs(value.low));
    }
    for (size_t lane = 0; lane < LANES; lane++)
        if (largest[lane] > magnitude->largest)
            magnitude->largest = largest[lane];
    magnitude->inexact |= lanes_bits(fraction) != 0 || magnitude->largest > 0x1p64;
}

static ErrorSums error_sums_kernel(const double *errors, double offset, const double *weights,
                                   size_t length) {
    Lanes total = {0};
    Lanes sum = {0};
    Lanes squares = {0};
    Lanes absolute = {0};
    for (size_t at = 0; at < length; at += LANES) {
        Lanes weight = lanes_load_some(weights + at, length - at);
        Lanes error = lanes_keep(weight != 0, lanes_load_some(errors + at, length - at) - offset);
        Lanes weighted = weight * error;
        total += weight;
        sum += weighted;
        squares = lanes_multiply_add(weighted, error, squares);
        absolute += lanes_abs(weighted);
    }
    return (ErrorSums){lanes_sum(total), lanes_sum(sum), lanes_sum(squares), lanes_sum(absolute)};
}

static const AlgebraKernels algebra_kernels = {
    .cross = cross_kernel,
    .scatter = scatter_kernel,
    .transpose = transpose_kernel,
    .convert_integers = convert_integers_kernel,
    .rough_dots = rough_dots_kernel,
    .picked_dots = picked_dots_kernel,
    .combine = combine_kernel,
    .shift = shift_kernel,
    .arithmetic = arithmetic_kernel,
    .all_finite = all_finite_kernel,
    .list_not_finite = list_not_finite_kernel,
    .widen_range = widen_range_kernel,
    .pick_and_widen = pick_and_widen_kernel,
    .widen_magnitude = widen_magnitude_kernel,
    .hash_rows = hash_rows_kernel,
    .select = select_kernel,
    .gather = gather_kernel,
    .weigh = weigh_kernel,
    .error_sums = error_sums_kernel,
};
