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

/* Some of a row's values, and beside them the entries of a vector that they meet. */
enum { RUN = 256 };

typedef struct {
    size_t count;
    Numbers values;
    double high[RUN], low[RUN];
} Run;

static void gather(Run *run, const SparseRow *row, size_t first, Numbers vector) {
    const int32_t *columns = row->columns + first;
    run->count = size_min(RUN, row->count - first);
    run->values = (Numbers){row->values.high + first, row->values.low + first};
    for (size_t i = 0, count = run->count; i < count; i++) {
        run->high[i] = vector.high[columns[i]];
        run->low[i] = vector.low ? vector.low[columns[i]] : 0;
    }
}

Dd sparse_row_dot(const SparseRow *row, Numbers vector) {
    Dd total = dd(0);
    Run run;
    for (size_t first = 0; first < row->count; first += RUN) {
        gather(&run, row, first, vector);
        total = dd_add(total, numbers_dot(run.values, (Numbers){run.high, run.low}, run.count));
    }
    return total;
}

void sparse_row_add_to(NumbersOut vector, Dd factor, const SparseRow *row) {
    Run run;
    for (size_t first = 0; factor.high != 0 && first < row->count; first += RUN) {
        gather(&run, row, first, numbers_of(vector));
        kernels()->algebra->combine(&(Summand){run.values, 0, factor}, 1, run.count,
                                    (NumbersOut){run.high, run.low});
        for (size_t i = 0; i < run.count; i++) {
            vector.high[row->columns[first + i]] = run.high[i];
            vector.low[row->columns[first + i]] = run.low[i];
        }
    }
}

size_t sparse_entry_count(Sparse matrix) {
    size_t count = 0;
    for (size_t i = 0; i < matrix.count; i++)
        count += matrix.rows[i].count;
    return count;
}

taut_status sparse_transpose(Arena *arena, Sparse matrix, size_t columns, Sparse *transposed,
                             taut_error *error) {
    SparseRow *rows = NEW(arena, SparseRow, columns);
    TRY(arena_check(arena, error));
    for (const SparseRow *row = matrix.rows; row < matrix.rows + matrix.count; row++)
        for (size_t e = 0; e < row->count; e++)
            rows[row->columns[e]].count++;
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

/* A panel of the columns of `b` stays in the cache while every row of `a` picks rows from it. */
enum { PANEL_COLUMNS = 64 };

typedef struct {
    const Matrix *out, *b;
    Sparse a;
    CrossFlags flags;
} Product;

/* Terms are summed a batch at a time, from 0. In one long chain, the equal terms of a balanced
 * design would all round the same way. */
static void add_row(NumbersOut out, const SparseRow *row, const Matrix *panel, double sign) {
    enum { BATCH = 64 };
    const AlgebraKernels *algebra = kernels()->algebra;
    for (size_t first = 0; first < row->count; first += BATCH) {
        Summand terms[BATCH];
        size_t count = size_min(BATCH, row->count - first);
        for (size_t e = 0; e < count; e++)
            terms[e] = (Summand){numbers_of(matrix_row(panel, (size_t)row->columns[first + e])), 0,
                                 sparse_value(row, first + e)};
        double high[PANEL_COLUMNS] = {0};
        double low[PANEL_COLUMNS];
        NumbersOut sum = {high, out.low ? memset(low, 0, sizeof low) : NULL};
        algebra->combine(terms, count, panel->columns, sum);
        algebra->combine(&(Summand){numbers_of(sum), 0, dd(sign)}, 1, panel->columns, out);
    }
}

static size_t count_before(const SparseRow *row, size_t column) {
    size_t least = 0;
    for (size_t most = row->count; least < most;) {
        size_t middle = (least + most) / 2;
        if ((size_t)row->columns[middle] < column)
            least = middle + 1;
        else
            most = middle;
    }
    return least;
}

static void add_panel(const void *context, size_t index) {
    const Product *product = context;
    const Matrix *b = product->b;
    size_t first = index * PANEL_COLUMNS;
    Matrix panel = matrix_part(b, 0, first, b->rows, size_min(PANEL_COLUMNS, b->columns - first));
    Matrix out = matrix_part(product->out, 0, first, product->a.count, panel.columns);
    for (size_t i = product->flags & CROSS_LOWER ? first : 0; i < out.rows; i++) {
        SparseRow row = product->a.rows[i];
        if (product->flags & CROSS_UPPER)
            row.count = count_before(&row, first + panel.columns);
        add_row(matrix_row(&out, i), &row, &panel, product->flags & CROSS_SUBTRACT ? -1 : 1);
    }
}

void sparse_add_product(const Matrix *out, Sparse a, const Matrix *b, CrossPlan plan) {
    const double slowness = out->low ? 16 : 2; /* beside a dense product in doubles */
    crew_run(plan.crew, (CrewTasks){.run = add_panel,
                                    .context = &(Product){out, b, a, plan.flags},
                                    .count = (b->columns + PANEL_COLUMNS - 1) / PANEL_COLUMNS,
                                    .products = (double)sparse_entry_count(a) * (double)b->columns *
                                                slowness});
}

void sparse_transfer(Wire *wire, Sparse *matrix) {
    WIRE(wire, matrix->count);
    if (!WIRE_NEW(wire, matrix->rows, matrix->count))
        return;
    for (SparseRow *row = matrix->rows; row < matrix->rows + matrix->count; row++) {
        WIRE(wire, row->count);
        WIRE_ARRAY(wire, row->columns, row->count);
        WIRE_ARRAY(wire, row->values.high, row->count);
        WIRE_ARRAY(wire, row->values.low, row->count);
    }
}
