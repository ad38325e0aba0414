#include "estimators/each/level_sums.h"

static size_t count_marks(const LevelShape *shape) {
    return shape->layout.block_count + (shape->precise ? shape->layout.value_count : 0);
}

size_t sums_bytes(const LevelShape *shape) {
    size_t products = count_products(shape) * (shape->precise ? 2 : 1);
    return sizeof(LevelSums) + (shape->layout.dense_count + 1 + products) * sizeof(double) +
           count_marks(shape);
}

LevelSums *sums_new(Arena *arena, const LevelShape *shape, const Rows *rows, size_t row) {
    LevelSums *sums = arena_zeroed(arena, 1, sums_bytes(shape));
    if (!sums)
        return NULL;
    sums->code = rows->each[row];
    for (size_t v = 0; shape->layout.intercept && v <= shape->layout.dense_count; v++)
        sums->numbers[v] = rows->values[v].high[row];
    return sums;
}

static inline void add_product(const LevelShape *shape, LevelSums *sums, size_t at, Dd a, Dd b) {
    NumbersOut out = sums_products(shape, sums);
    if (!shape->precise) {
        out.high[at] += a.high * b.high;
        return;
    }
    Dd sum = dd_add_product((Dd){out.high[at], out.low[at]}, a, b);
    out.high[at] = sum.high;
    out.low[at] = sum.low;
}

static void count_row(LevelSums *sums) {
    sums->rows++;
    sums->additions += sums->additions < INT32_MAX;
}

static void mark_row(const LevelShape *shape, LevelSums *sums, const Rows *rows, size_t row) {
    const Layout *layout = &shape->layout;
    for (size_t b = 0; b < layout->block_count; b++) {
        int32_t cell = rows->cells[shape->design->blocks[b].grouping][row];
        sums_met_reference(shape, sums)[b] |=
            layout_column_of(&layout->blocks[b], cell) == CELL_IS_REFERENCE;
    }
    for (size_t v = 0; shape->precise && v < layout->value_count; v++) {
        Dd value = numbers_at(rows->values[v], row);
        sums_inexact(shape, sums)[v] |= value.high != trunc(value.high) ||
                                        value.low != trunc(value.low) || fabs(value.high) >= 0x1p64;
    }
}

void sums_add_row(const LevelShape *shape, LevelSums *sums, const Rows *rows, size_t row) {
    Entry entries[MOST_EACH_COLUMNS + 1];
    size_t count = 0;
    Layout shifted = shape->layout;
    shifted.centres = sums->numbers;
    layout_row(&shifted, shape->design, rows, row, entries, &count);
    Dd target = numbers_at(rows->values[shifted.dense_count], row);
    entries[count++] =
        (Entry){shifted.count, dd_add(target, dd(-sums->numbers[shifted.dense_count]))};

    Dd weight = rows->weights.high ? numbers_at(rows->weights, row) : dd(1);
    for (const Entry *a = entries; a < entries + count; a++) {
        Dd weighted = rows->weights.high ? dd_multiply(a->value, weight) : a->value;
        for (const Entry *b = entries; b <= a; b++)
            add_product(shape, sums,
                        triangle(size_max(a->column, b->column)) + size_min(a->column, b->column),
                        weighted, b->value);
    }
    if (!shifted.intercept) {
        add_product(shape, sums, count_products(shape) - 2, weight, dd(1));
        add_product(shape, sums, count_products(shape) - 1, weight, target);
    }
    mark_row(shape, sums, rows, row);
    count_row(sums);
}

/* The usual model, an intercept and a few numbers, is ten times quicker with its loops unrolled and
 * its columns in pairs, which every CPU can multiply at once. */
enum { MOST_UNROLLED = 10 };

typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

#define UNROLLED _Pragma("GCC unroll 16")

static inline __attribute__((always_inline)) void add_outer(double *products, const double *x,
                                                            double weight, size_t width) {
    UNROLLED
    for (size_t i = 0; i < width; i++) {
        double *row = products + triangle(i);
        double weighted = weight * x[i];
        UNROLLED
        for (size_t j = 0; j < i; j += 2) {
            Pair sum;
            memcpy(&sum, row + j, sizeof sum);
            sum += weighted * (Pair){x[j], x[j + 1]};
            memcpy(row + j, &sum, sizeof sum);
        }
        if (i % 2 == 0)
            row[i] += weighted * x[i];
    }
}

static inline __attribute__((always_inline)) void add_plain_rows(LevelSums *const *by_code,
                                                                 const Rows *rows, size_t width) {
    const double *columns[MOST_UNROLLED];
    for (size_t i = 1; i < width; i++)
        columns[i] = rows->values[i - 1].high;
    const Rows batch = *rows;
    for (size_t row = 0; row < batch.count; row++) {
        LevelSums *sums = by_code[batch.each[row]];
        double x[MOST_UNROLLED];
        x[0] = 1;
        UNROLLED
        for (size_t i = 1; i < width; i++)
            x[i] = columns[i][row] - sums->numbers[i - 1];
        add_outer(sums->numbers + width - 1, x, row_weight(&batch, row), width);
        count_row(sums);
    }
}

void sums_add_rows(const LevelShape *shape, LevelSums *const *by_code, const Rows *rows) {
    bool plain = !shape->precise && shape->layout.intercept && shape->layout.block_count == 0;
#define WIDTH(width)                                                                               \
    case width:                                                                                    \
        add_plain_rows(by_code, rows, width);                                                      \
        return
    switch (plain ? shape_width(shape) : 0) {
        WIDTH(2);
        WIDTH(3);
        WIDTH(4);
        WIDTH(5);
        WIDTH(6);
        WIDTH(7);
        WIDTH(8);
        WIDTH(9);
        WIDTH(MOST_UNROLLED);
    default:
        for (size_t row = 0; row < rows->count; row++)
            sums_add_row(shape, by_code[rows->each[row]], rows, row);
    }
#undef WIDTH
}

Moments sums_target(const LevelShape *shape, LevelSums *sums) {
    const Layout *layout = &shape->layout;
    Dd weight = sums_entry(shape, sums, layout->intercept ? 0 : count_products(shape) - 2);
    Dd sum = sums_entry(shape, sums,
                        layout->intercept ? triangle(layout->count) : count_products(shape) - 1);
    Dd squares = sums_product(shape, sums, layout->count, layout->count);
    Dd step = dd_divide(sum, weight);
    double spread = dd_subtract(squares, dd_multiply(sum, step)).high;
    return (Moments){weight.high, sums->numbers[layout->dense_count] + step.high,
                     spread > 0x1p-96 * squares.high ? spread : 0};
}

/* Column i gains steps[i] times the constant, which is column 0. */
void sums_recentre(const LevelShape *shape, LevelSums *sums, const double *shifts) {
    const Layout *layout = &shape->layout;
    if (!layout->intercept)
        return;
    Dd steps[MOST_EACH_COLUMNS + 1];
    memset(steps, 0, shape_width(shape) * sizeof *steps);
    for (size_t v = 0; v <= layout->dense_count; v++) {
        size_t column = v < layout->dense_count ? (size_t)layout->dense_columns[v] : layout->count;
        steps[column] = dd_sum(sums->numbers[v], -shifts[v]);
        sums->numbers[v] = shifts[v];
    }
    for (size_t i = 1; i <= layout->count; i++) {
        Dd before = sums_product(shape, sums, i, 0);
        add_product(shape, sums, triangle(i), steps[i], sums_product(shape, sums, 0, 0));
        for (size_t j = 1; j <= i; j++) {
            add_product(shape, sums, triangle(i) + j, steps[i], sums_product(shape, sums, j, 0));
            add_product(shape, sums, triangle(i) + j, steps[j], before);
        }
    }
}

void sums_merge(const LevelShape *shape, LevelSums *total, LevelSums *part) {
    sums_recentre(shape, part, total->numbers);
    for (size_t at = 0; at < count_products(shape); at++)
        add_product(shape, total, at, sums_entry(shape, part, at), dd(1));
    for (size_t mark = 0; mark < count_marks(shape); mark++)
        sums_met_reference(shape, total)[mark] |= sums_met_reference(shape, part)[mark];
    total->rows += part->rows;
    total->additions = total->additions > part->additions ? total->additions : part->additions;
    total->additions += total->additions < INT32_MAX;
}
