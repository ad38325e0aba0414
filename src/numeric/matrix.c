#include "numeric/matrix.h"

#include "base/threads.h"
#include "kernels/kernels.h"

#include <stdatomic.h>

/* Rows start on cache lines, and not all in the same cache sets. */
static size_t stride_for(size_t columns) {
    size_t stride = (columns + WIDEST_LANES - 1) / WIDEST_LANES * WIDEST_LANES;
    return stride > 0 && stride % 64 == 0 ? stride + WIDEST_LANES : stride;
}

taut_status matrix_new_raw(Arena *arena, size_t rows, size_t columns, bool precise, Matrix *matrix,
                           taut_error *error) {
    *matrix = (Matrix){.rows = rows, .columns = columns, .stride = stride_for(columns)};
    matrix->high = arena_raw(arena, rows, matrix->stride * sizeof(double));
    if (precise)
        matrix->low = arena_raw(arena, rows, matrix->stride * sizeof(double));
    return matrix->high && (matrix->low || !precise) ? TAUT_OK : FAIL_MEMORY(error);
}

taut_status matrix_new(Arena *arena, size_t rows, size_t columns, bool precise, Matrix *matrix,
                       taut_error *error) {
    TRY(matrix_new_raw(arena, rows, columns, precise, matrix, error));
    memset(matrix->high, 0, rows * matrix->stride * sizeof(double));
    if (precise)
        memset(matrix->low, 0, rows * matrix->stride * sizeof(double));
    return TAUT_OK;
}

/* A panel of `a` stays in the second-level cache while every row of `b` meets it. Panels write to
 * different rows of `out`, so threads may take them in any order. */
typedef struct {
    const Matrix *out, *a, *b;
    CrossPlan plan;
    size_t panel_rows, panel_count;
    atomic_size_t panels_taken;
} Product;

enum { LONGEST_RUN = 512 };

static void add_panel(const Product *product, size_t row) {
    const Matrix *a = product->a;
    const Matrix *b = product->b;
    bool lower = product->plan.flags & CROSS_LOWER;
    size_t rows = size_min(product->panel_rows, a->rows - row);
    for (size_t first = 0; first < a->columns; first += LONGEST_RUN) {
        Matrix left = matrix_part(a, row, first, rows, size_min(LONGEST_RUN, a->columns - first));
        Matrix right = matrix_part(b, 0, first, b->rows, left.columns);
        kernels()->algebra->cross(&(Cross){
            .a = {left.high, left.low},
            .b = {right.high, right.low},
            .a_rows = rows,
            .b_rows = lower ? size_min(b->rows, row + rows) : b->rows,
            .a_stride = a->stride,
            .b_stride = b->stride,
            .length = left.columns,
            .out = matrix_row(product->out, row),
            .out_stride = product->out->stride,
            .sign = product->plan.flags & CROSS_SUBTRACT ? -1 : 1,
            .diagonal = (ptrdiff_t)(lower ? row : b->rows),
            .upcoming = product->plan.upcoming,
        });
    }
}

/* The last panel of a triangle is the longest, so it is taken first. */
static void add_panels(void *context, size_t worker) {
    (void)worker;
    Product *product = context;
    for (size_t taken = 0; (taken = ++product->panels_taken) <= product->panel_count;)
        add_panel(product, (product->panel_count - taken) * product->panel_rows);
}

void matrix_add_cross_as(const Matrix *out, const Matrix *a, const Matrix *b, CrossPlan plan) {
    enum { PANEL_NUMBERS = 20 << 10, PANEL_MULTIPLE = 12, PRODUCTS_WORTH_A_THREAD = 1 << 22 };
    if (a->columns == 0)
        return;
    Product product = {.out = out, .a = a, .b = b, .plan = plan};
    product.panel_rows =
        PANEL_NUMBERS / size_min(LONGEST_RUN, a->columns) / PANEL_MULTIPLE * PANEL_MULTIPLE;
    product.panel_count = (a->rows + product.panel_rows - 1) / product.panel_rows;
    double worthwhile = (double)a->rows * (double)b->rows * (double)a->columns *
                        (a->low ? 8.0 : 1.0) / PRODUCTS_WORTH_A_THREAD;
    size_t threads = (size_t)fmin((double)size_min(plan.threads, product.panel_count), worthwhile);
    if (threads > 1) {
        product.plan.upcoming = NULL;
        run_workers(threads, add_panels, &product);
        return;
    }
    for (size_t row = 0; row < a->rows; row += product.panel_rows)
        add_panel(&product, row);
}

void matrix_add_cross(const Matrix *out, const Matrix *a, const Matrix *b, CrossFlags flags) {
    matrix_add_cross_as(out, a, b, (CrossPlan){.flags = flags});
}

taut_status matrix_transpose(Arena *arena, const Matrix *matrix, Matrix *transposed,
                             taut_error *error) {
    TRY(matrix_new(arena, matrix->columns, matrix->rows, matrix->low != NULL, transposed, error));
    kernels()->algebra->transpose(matrix->high, matrix->stride, matrix->rows, matrix->columns,
                                  transposed->high, transposed->stride);
    if (matrix->low)
        kernels()->algebra->transpose(matrix->low, matrix->stride, matrix->rows, matrix->columns,
                                      transposed->low, transposed->stride);
    return TAUT_OK;
}

void matrix_clear(const Matrix *matrix) {
    for (size_t i = 0; i < matrix->rows; i++) {
        NumbersOut row = matrix_row(matrix, i);
        memset(row.high, 0, matrix->columns * sizeof(double));
        if (row.low)
            memset(row.low, 0, matrix->columns * sizeof(double));
    }
}

void matrix_add(const Matrix *total, const Matrix *part) {
    for (size_t i = 0; i < part->rows; i++) {
        Summand row = {numbers_of(matrix_row(part, i)), 0, dd(1)};
        kernels()->algebra->combine(&row, 1, part->columns, matrix_row(total, i));
    }
}

void matrix_mirror(const Matrix *matrix) {
    enum { BAND = 16 }; /* rows read together, so that each line written is filled */
    for (size_t first = 0; first < matrix->rows; first += BAND) {
        size_t end = size_min(first + BAND, matrix->rows);
        for (size_t j = 0; j < end; j++)
            for (size_t i = j < first ? first : j + 1; i < end; i++)
                matrix_set(matrix, j, i, matrix_get(matrix, i, j));
    }
}

void matrix_transfer(Wire *wire, Matrix *matrix) {
    WIRE(wire, matrix->rows);
    WIRE(wire, matrix->columns);
    WIRE(wire, matrix->stride);
    WIRE_ARRAY(wire, matrix->high, matrix->rows * matrix->stride);
    WIRE_ARRAY(wire, matrix->low, matrix->rows * matrix->stride);
}
