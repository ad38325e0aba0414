#include "numeric/sparse.h"

#include "kernels/kernels.h"

SparseRow sparse_row_new(Arena *arena, size_t room) {
    double *words = NEW_RAW(arena, double, 2 * room);
    return (SparseRow){0, NEW_RAW(arena, int32_t, room), {words, words ? words + room : NULL}};
}

SparseRow sparse_row_copy(Arena *arena, const SparseRow *row) {
    return (SparseRow){row->count,
                       NEW_COPY(arena, int32_t, row->columns, row->count),
                       {NEW_COPY(arena, double, row->values.high, row->count),
                        NEW_COPY(arena, double, row->values.low, row->count)}};
}

Dd sparse_row_dot(const SparseRow *row, Numbers vector) {
    return kernels()->sparse->dot(row, vector);
}

void sparse_row_add_to(NumbersOut vector, Dd factor, const SparseRow *row) {
    kernels()->sparse->add_to(vector, factor, row);
}

taut_status sparse_transpose(Arena *arena, Sparse matrix, size_t columns, Sparse *transposed,
                             taut_error *error) {
    SparseRow *rows = NEW(arena, SparseRow, columns);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < matrix.count; i++)
        for (size_t e = 0; e < matrix.rows[i].count; e++)
            rows[matrix.rows[i].columns[e]].count++;
    for (size_t j = 0; j < columns; j++)
        if (rows[j].count > 0)
            rows[j] = sparse_row_new(arena, rows[j].count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < matrix.count; i++) {
        const SparseRow row = matrix.rows[i];
        for (size_t e = 0; e < row.count; e++)
            sparse_row_append(&rows[row.columns[e]], i, sparse_value(&row, e));
    }
    *transposed = (Sparse){rows, columns};
    return TAUT_OK;
}

void sparse_spread(Sparse matrix, const Matrix *dense) {
    for (size_t i = 0; i < matrix.count; i++) {
        const SparseRow *row = &matrix.rows[i];
        for (size_t e = 0; e < row->count; e++)
            matrix_set(dense, i, (size_t)row->columns[e], sparse_value(row, e));
    }
}

static size_t count_entries(Sparse matrix) {
    size_t count = 0;
    for (size_t i = 0; i < matrix.count; i++)
        count += matrix.rows[i].count;
    return count;
}

/* Threads take the columns of `b` a panel at a time. */
typedef struct {
    const Matrix *out, *b;
    Sparse a;
    CrossFlags flags;
} Product;

static void add_panel(const void *context, size_t index, size_t worker) {
    (void)worker;
    const Product *product = context;
    const Matrix *b = product->b;
    size_t first = index * SPARSE_PANEL;
    size_t columns = size_min(SPARSE_PANEL, b->columns - first);
    size_t rows = product->flags & CROSS_UPPER ? first + columns : b->rows;
    size_t skipped = product->flags & CROSS_LOWER ? first : 0; /* rows of `a` */
    Matrix panel = matrix_part(b, 0, first, rows, columns);
    Matrix out = matrix_part(product->out, skipped, first, product->a.count - skipped, columns);
    kernels()->sparse->product(&(SparseProduct){
        .a = product->a.rows + skipped,
        .a_rows = out.rows,
        .b = {panel.high, panel.low},
        .b_rows = panel.rows,
        .b_columns = panel.columns,
        .b_stride = panel.stride,
        .out = {out.high, out.low},
        .out_stride = out.stride,
        .sign = product->flags & CROSS_SUBTRACT ? -1 : 1,
    });
}

taut_status sparse_add_product(const Matrix *out, Sparse a, const Matrix *b, CrossPlan plan,
                               taut_error *error) {
    const double slowness = out->low ? 16 : 2; /* beside a dense product in doubles */
    double products = (double)count_entries(a) * (double)b->columns * slowness;
    size_t panels = (b->columns + SPARSE_PANEL - 1) / SPARSE_PANEL;
    if (a.count == 0)
        return TAUT_OK;
    size_t workers = size_min(panels, team_workers(plan.team, products));
    Matrix right = *b;
    right.low = out->low ? b->low : NULL;
    Product product = {.out = out, .b = &right, .a = a, .flags = plan.flags};
    team_run(plan.team, (Tasks){add_panel, &product, panels, workers});
    return team_check(plan.team, error);
}

void sparse_transfer(Wire *wire, Sparse *matrix) {
    WIRE(wire, matrix->count);
    if (!WIRE_NEW(wire, matrix->rows, matrix->count))
        return;
    for (size_t i = 0; i < matrix->count; i++) {
        SparseRow *row = &matrix->rows[i];
        WIRE(wire, row->count);
        WIRE_ARRAY(wire, row->columns, row->count);
        WIRE_ARRAY(wire, row->values.high, row->count);
        WIRE_ARRAY(wire, row->values.low, row->count);
    }
}
