#include "numeric/matrix.h"

#include "kernels/kernels.h"

/* Rows start on cache lines, and not all in the same cache sets. */
static size_t stride_for(size_t columns) {
    size_t lines = (columns + WIDEST_LANES - 1) / WIDEST_LANES;
    return (lines < 8 ? lines : lines | 1) * WIDEST_LANES;
}

taut_status matrix_new_raw(Arena *arena, size_t rows, size_t columns, bool precise, Matrix *matrix,
                           taut_error *error) {
    *matrix = (Matrix){.rows = rows, .columns = columns, .stride = stride_for(columns)};
    matrix->high = arena_raw(arena, rows, matrix->stride * sizeof(double));
    if (precise)
        matrix->low = arena_raw(arena, rows, matrix->stride * sizeof(double));
    return arena_check(arena, error);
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
} Product;

enum { LONGEST_RUN = 512 };

static void add_panel(const void *context, size_t index, size_t worker) {
    (void)worker;
    const Product *product = context;
    const Matrix *a = product->a;
    const Matrix *b = product->b;
    bool lower = product->plan.flags & CROSS_LOWER;
    /* The last panel of a triangle is the longest, so threads take it first. */
    size_t row =
        (product->plan.team ? product->panel_count - 1 - index : index) * product->panel_rows;
    size_t rows = size_min(product->panel_rows, a->rows - row);
    size_t diagonal_start = a->rows - size_min(a->rows, a->columns);
    bool upper = product->plan.flags & CROSS_UPPER;
    size_t zeros = upper && row > diagonal_start ? row - diagonal_start : 0;
    for (size_t first = zeros; first < a->columns; first += LONGEST_RUN) {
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

void matrix_add_cross_as(const Matrix *out, const Matrix *a, const Matrix *b, CrossPlan plan) {
    enum { PANEL_NUMBERS = 20 << 10, PANEL_MULTIPLE = 12, MOST_SHARED_ROWS = 96 };
    if (a->columns == 0)
        return;
    Product product = {.out = out, .a = a, .b = b, .plan = plan};
    size_t fitting = PANEL_NUMBERS / size_min(LONGEST_RUN, a->columns);
    product.panel_rows = (plan.team ? size_min(fitting, MOST_SHARED_ROWS) : fitting) /
                         PANEL_MULTIPLE * PANEL_MULTIPLE;
    product.panel_count = (a->rows + product.panel_rows - 1) / product.panel_rows;
    double products = (double)a->rows * (double)b->rows * (double)a->columns * (a->low ? 8 : 1);
    team_run(plan.team,
             (Tasks){add_panel, &product, product.panel_count, team_workers(plan.team, products)});
}

void matrix_add_cross(const Matrix *out, const Matrix *a, const Matrix *b, CrossFlags flags) {
    matrix_add_cross_as(out, a, b, (CrossPlan){.flags = flags});
}

Dd numbers_dot(Numbers a, Numbers b, size_t length) {
    Dd total = dd(0);
    if (!a.low != !b.low) {
        for (size_t i = 0; i < length; i++)
            total = dd_add_product(total, numbers_at(a, i), numbers_at(b, i));
        return total;
    }
    kernels()->algebra->cross(&(Cross){.a = a,
                                       .b = b,
                                       .a_rows = 1,
                                       .b_rows = 1,
                                       .length = length,
                                       .out = {&total.high, &total.low},
                                       .sign = 1});
    return total;
}

void matrix_transpose_into(const Matrix *out, const Matrix *matrix) {
    kernels()->algebra->transpose(matrix->high, matrix->stride, matrix->rows, matrix->columns,
                                  out->high, out->stride);
    if (matrix->low)
        kernels()->algebra->transpose(matrix->low, matrix->stride, matrix->rows, matrix->columns,
                                      out->low, out->stride);
}

taut_status matrix_transpose(Arena *arena, const Matrix *matrix, Matrix *transposed,
                             taut_error *error) {
    TRY(matrix_new(arena, matrix->columns, matrix->rows, matrix->low != NULL, transposed, error));
    matrix_transpose_into(transposed, matrix);
    return TAUT_OK;
}

void matrix_copy(const Matrix *out, const Matrix *matrix) {
    for (size_t i = 0; i < matrix->rows; i++) {
        memcpy(matrix_row(out, i).high, matrix_row(matrix, i).high,
               matrix->columns * sizeof(double));
        if (out->low && matrix->low)
            memcpy(matrix_row(out, i).low, matrix_row(matrix, i).low,
                   matrix->columns * sizeof(double));
    }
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
    enum { BAND = 32 };
    for (size_t first = 0; first < matrix->rows; first += BAND) {
        size_t end = size_min(first + BAND, matrix->rows);
        Matrix left = matrix_part(matrix, first, 0, end - first, first);
        Matrix above = matrix_part(matrix, 0, first, first, end - first);
        matrix_transpose_into(&above, &left);
        for (size_t i = first; i < end; i++)
            for (size_t j = first; j < i; j++)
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
