/* The products of the kept columns and the target are A, those of the absorbed columns are D, and
 * those between the two kinds are B. Each cell is solved alone, for a whitener R with
 * R R' = inverse(D). With Z = R'B, what the absorbed columns leave of the others has the products
 * A - Z'Z: the Schur complement. That is solved densely, with a whitener W.
 *
 * The slopes of the others on the absorbed are G = R Z, from which the rest follows as in
 * numeric/inverse.h. Within a cell the inverse is R R' + (G W) (G W)', in which nothing cancels.
 *
 * A and Z are sparse, and held in double-double. So even a solve in doubles has exact products to
 * correct itself by, which a rare reference level, leaving little of the intercept, calls for. */
#include "solve/absorb.h"

#include "kernels/kernels.h"
#include "solve/aliasing.h"
#include "solve/products.h"

typedef struct {
    Arena *arena, *scratch;
    taut_error *error;
    const Problem *problem;
    LeastSquares *solution;
    Inverse *inverse; /* the solution's. Its slopes hold Z until the dense solve is done. */
    size_t kept, absorbed;
    size_t widest_cell;
    uint32_t *cell_starts; /* by code: the cell's first absorbed column, counted from 1 */

    ProductReader reader; /* of the kept columns and the target */
    Sparse products;      /* the lower triangle of A */
    Matrix whiteners;     /* R, with a row for each absorbed column */
    Matrix mixed;         /* room for a cell's rows of Z */
} Absorption;

static size_t kept_column(const Absorption *work, size_t place) {
    return place < work->kept ? work->inverse->columns[place] : work->problem->count;
}

static size_t absorbed_column(const Absorption *work, size_t index) {
    return work->inverse->columns[work->kept + index];
}

/* ---- Placing the columns -------------------------------------------------------------------- */

/* A column without rows is absorbed too, as a cell of its own, to keep the dense system small. */
static bool is_absorbed(const Problem *problem, GramColumn column) {
    return column.index < 0 ||
           (column.block >= 0 &&
            problem->gram->shape->blocks[column.block].grouping == (size_t)problem->absorbed);
}

/* Cells come in the order of their first columns, since their codes vary from run to run. */
static void place_columns(Absorption *work, const uint32_t *sizes, uint32_t *filled) {
    const Problem *problem = work->problem;
    Inverse *inverse = work->inverse;
    uint32_t next_cell = 0;
    for (size_t j = 0, next_kept = 0; j < problem->count; j++) {
        int32_t code = problem->columns[j].index;
        if (!is_absorbed(problem, problem->columns[j])) {
            inverse->places[j] = next_kept++;
        } else if (code < 0) {
            inverse->cells[next_cell] = (CellSpan){next_cell, 1};
            inverse->places[j] = work->kept + next_cell++;
        } else {
            if (filled[code] == 0) {
                work->cell_starts[code] = next_cell + 1;
                next_cell += sizes[code];
            }
            CellSpan cell = {work->cell_starts[code] - 1, sizes[code]};
            inverse->cells[cell.first + filled[code]] = cell;
            inverse->places[j] = work->kept + cell.first + filled[code]++;
        }
        inverse->columns[inverse->places[j]] = j;
    }
}

static taut_status arrange(Absorption *work) {
    const Problem *problem = work->problem;
    size_t codes = problem->gram->cell_room[problem->absorbed];
    uint32_t *sizes = NEW(work->scratch, uint32_t, codes);
    uint32_t *filled = NEW(work->scratch, uint32_t, codes);
    work->cell_starts = NEW(work->scratch, uint32_t, codes);
    TRY(arena_check(work->scratch, work->error));
    work->widest_cell = 1;
    for (size_t j = 0; j < problem->count; j++) {
        GramColumn column = problem->columns[j];
        work->absorbed += is_absorbed(problem, column);
        if (is_absorbed(problem, column) && column.index >= 0)
            work->widest_cell = size_max(work->widest_cell, ++sizes[column.index]);
    }
    work->kept = problem->count - work->absorbed;
    Inverse *inverse = work->inverse;
    *inverse = (Inverse){
        .count = problem->count,
        .places = NEW(work->arena, size_t, problem->count),
        .columns = NEW(work->arena, size_t, problem->count),
        .slopes = {NEW(work->arena, SparseRow, work->absorbed), work->absorbed},
        .cells = NEW(work->arena, CellSpan, work->absorbed),
    };
    TRY(arena_check(work->arena, work->error));
    place_columns(work, sizes, filled);
    TRY(matrix_new(work->scratch, work->absorbed, work->widest_cell, true, &work->whiteners,
                   work->error));
    TRY(matrix_new_raw(work->scratch, work->widest_cell, work->kept + 1, true, &work->mixed,
                       work->error));
    return matrix_new(work->arena, work->absorbed, work->widest_cell, true, &inverse->own,
                      work->error);
}

/* ---- Eliminating the cells ------------------------------------------------------------------ */

/* Multiplies a cell's rows, which have their entries in the same columns, by R or by R'. */
static void mix_rows(const Absorption *work, CellSpan cell, bool transposed) {
    SparseRow *rows = work->inverse->slopes.rows + cell.first;
    Matrix whitener = matrix_part(&work->whiteners, cell.first, 0, cell.count, cell.count);
    Matrix mixed = matrix_part(&work->mixed, 0, 0, cell.count, rows->count);
    matrix_clear(&mixed);
    for (size_t i = 0; i < cell.count; i++) {
        for (size_t j = i; j < cell.count; j++) {
            Summand term = {numbers_of(rows[transposed ? i : j].values), 0,
                            matrix_get(&whitener, i, j)};
            kernels()->algebra->combine(&term, 1, rows->count,
                                        matrix_row(&mixed, transposed ? j : i));
        }
    }
    for (size_t i = 0; i < cell.count; i++) {
        memcpy(rows[i].values.high, matrix_row(&mixed, i).high, rows->count * sizeof(double));
        memcpy(rows[i].values.low, matrix_row(&mixed, i).low, rows->count * sizeof(double));
    }
}

static void keep_cell(const Absorption *work, CellSpan cell, const LeastSquares *alone) {
    LeastSquares *solution = work->solution;
    Matrix whitener = matrix_part(&work->whiteners, cell.first, 0, cell.count, cell.count);
    Matrix own = matrix_part(&work->inverse->own, cell.first, 0, cell.count, cell.count);
    matrix_copy(&whitener, &alone->whitener);
    matrix_copy(&own, &alone->inverse.kept);
    solution->rank += alone->rank;
    for (size_t i = 0; i < cell.count; i++) {
        SparseRow *dependency = &alone->dependencies[i];
        size_t column = absorbed_column(work, cell.first + i);
        solution->aliased[column] = alone->aliased[i];
        for (size_t e = 0; e < dependency->count; e++)
            dependency->columns[e] =
                (int32_t)absorbed_column(work, cell.first + (size_t)dependency->columns[e]);
        if (dependency->count > 0)
            solution->dependencies[column] = sparse_row_copy(work->arena, dependency);
    }
}

static taut_status whiten_cell(Absorption *work, CellSpan cell, Arena *room) {
    const Problem *problem = work->problem;
    GramColumn *columns = NEW(room, GramColumn, cell.count + 1);
    ColumnNoise *noise = NEW(room, ColumnNoise, cell.count + 1);
    TRY(arena_check(room, work->error));
    for (size_t i = 0; i < cell.count; i++) {
        columns[i] = problem->columns[absorbed_column(work, cell.first + i)];
        noise[i] = problem->noise[absorbed_column(work, cell.first + i)];
    }
    columns[cell.count].index = -1; /* no target */
    Problem of_cell = {.gram = problem->gram,
                       .count = cell.count,
                       .columns = columns,
                       .noise = noise,
                       .absorbed = ABSORB_NOTHING,
                       .precise = true};
    LeastSquares alone;
    TRY(problem_solve(room, &of_cell, &alone, work->error));
    keep_cell(work, cell, &alone);

    products_mark(&work->reader, columns, cell.count, work->kept + 1);
    for (size_t i = 0; i < cell.count; i++) {
        products_read(&work->reader, columns[i], work->kept + 1);
        work->inverse->slopes.rows[cell.first + i] =
            sparse_row_copy(work->arena, &work->reader.row);
    }
    TRY(arena_check(work->arena, work->error));
    mix_rows(work, cell, true);
    return TAUT_OK;
}

/* Cells are read in the order of their codes, which is how the Gram state lies in memory. */
static taut_status read_products(Absorption *work) {
    const Problem *problem = work->problem;
    size_t size = work->kept + 1;
    GramColumn *columns = NEW(work->scratch, GramColumn, size);
    Arena *room = arena_child(work->scratch);
    work->products = (Sparse){NEW(work->scratch, SparseRow, size), size};
    work->reader = (ProductReader){.gram = problem->gram, .columns = columns};
    TRY(product_reader_init(work->scratch, &work->reader, size, work->error));
    for (size_t i = 0; i < size; i++) {
        columns[i] = problem->columns[kept_column(work, i)];
        products_mark(&work->reader, &columns[i], 1, i + 1);
        products_read(&work->reader, columns[i], i + 1);
        work->products.rows[i] = sparse_row_copy(work->scratch, &work->reader.row);
    }
    for (size_t j = 0; j < problem->count; j++)
        work->solution->aliased[j] = problem->columns[j].index < 0;
    for (size_t code = 0; code < problem->gram->cell_room[problem->absorbed]; code++) {
        arena_reset(room);
        if (work->cell_starts[code])
            TRY(whiten_cell(work, work->inverse->cells[work->cell_starts[code] - 1], room));
    }
    return arena_check(work->scratch, work->error);
}

/* ---- The dense system ----------------------------------------------------------------------- */

/* So many rows of Z or G are made dense at a time. */
enum { BAND_ROWS = 1024 };

static taut_status form_complement(const Absorption *work, Matrix *complement) {
    size_t size = work->kept + 1;
    bool precise = work->problem->precise;
    Matrix dense;
    Arena *room = arena_child(work->scratch);
    TRY(matrix_new(work->arena, size, size, precise, complement, work->error));
    TRY(matrix_new_raw(work->scratch, size_min(BAND_ROWS, work->absorbed), size, precise, &dense,
                       work->error));
    TRY(arena_check(work->scratch, work->error));
    for (size_t first = 0; first < work->absorbed; first += BAND_ROWS) {
        Sparse band =
            sparse_part(work->inverse->slopes, first, size_min(BAND_ROWS, work->absorbed - first));
        Sparse transposed;
        arena_reset(room);
        TRY(sparse_transpose(room, band, size, &transposed, work->error));
        matrix_clear(&dense);
        sparse_spread(band, &dense);
        TRY(sparse_add_product(
            complement, transposed, &dense,
            (CrossPlan){.flags = CROSS_SUBTRACT | CROSS_LOWER, .crew = work->problem->crew},
            work->error));
    }
    for (size_t i = 0; i < size; i++) {
        const SparseRow *row = &work->products.rows[i];
        for (size_t e = 0; e < row->count; e++) {
            size_t j = (size_t)row->columns[e];
            matrix_set(complement, i, j,
                       dd_add(matrix_get(complement, i, j), sparse_value(row, e)));
        }
    }
    return TAUT_OK;
}

/* out += (A - Z'Z) vector */
static void multiply_exactly(const void *context, Numbers vector, NumbersOut out) {
    const Absorption *work = context;
    for (size_t i = 0; i < work->products.count; i++) {
        SparseRow row = work->products.rows[i];
        Dd sum = dd_add(numbers_at(numbers_of(out), i), sparse_row_dot(&row, vector));
        out.high[i] = sum.high;
        out.low[i] = sum.low;
        row.count--; /* the diagonal */
        sparse_row_add_to(out, numbers_at(vector, i), &row);
    }
    for (size_t a = 0; a < work->absorbed; a++) {
        const SparseRow *row = &work->inverse->slopes.rows[a];
        sparse_row_add_to(out, dd_negate(sparse_row_dot(row, vector)), row);
    }
}

static taut_status solve_kept(const Absorption *work, LeastSquares *reduced) {
    const Problem *problem = work->problem;
    ColumnNoise *noise = NEW(work->scratch, ColumnNoise, work->kept + 1);
    double *norms = NEW(work->scratch, double, work->kept + 1);
    TRY(arena_check(work->scratch, work->error));
    for (size_t i = 0; i <= work->kept; i++) {
        noise[i] = problem->noise[kept_column(work, i)];
        norms[i] = problem->norms[kept_column(work, i)];
    }
    ExactProducts exact = {multiply_exactly, work, norms};
    NormalEquations equations = {
        .noise = noise, .exact = problem->precise ? NULL : &exact, .crew = problem->crew};
    TRY(form_complement(work, &equations.products));
    return least_squares_solve(work->scratch, &equations, reduced, work->error);
}

/* ---- Back to all the columns ---------------------------------------------------------------- */

/* Given a combination of the kept columns and the target, in the first row of `vectors`, writes in
 * the second the combination of all the columns that is orthogonal to the absorbed ones. */
static Numbers extend(const Absorption *work, const Matrix *vectors) {
    Numbers kept = numbers_of(matrix_row(vectors, 0));
    for (size_t i = 0; i < work->kept; i++)
        matrix_set(vectors, 1, kept_column(work, i), numbers_at(kept, i));
    for (size_t a = 0; a < work->absorbed; a++)
        matrix_set(vectors, 1, absorbed_column(work, a),
                   dd_subtract(dd(0), sparse_row_dot(&work->inverse->slopes.rows[a], kept)));
    return numbers_of(matrix_row(vectors, 1));
}

static taut_status extend_solution(const Absorption *work, const LeastSquares *reduced) {
    LeastSquares *solution = work->solution;
    Matrix vectors;
    TRY(matrix_new(work->scratch, 2, solution->count + 1, true, &vectors, work->error));
    for (size_t i = 0; i < work->kept; i++)
        matrix_set(&vectors, 0, i, reduced->coefficients[i]);
    matrix_set(&vectors, 0, work->kept, dd(-1));
    Numbers coefficients = extend(work, &vectors);
    for (size_t j = 0; j < solution->count; j++)
        solution->coefficients[j] = numbers_at(coefficients, j);
    solution->residual_sum = reduced->residual_sum;
    solution->rank += reduced->rank;

    for (size_t i = 0; i < work->kept; i++) {
        if (!reduced->aliased[i])
            continue;
        size_t column = kept_column(work, i);
        matrix_clear(&vectors);
        sparse_row_add_to(matrix_row(&vectors, 0), dd(-1), &reduced->dependencies[i]);
        matrix_set(&vectors, 0, i, dd(1));
        solution->aliased[column] = true;
        solution->dependencies[column] =
            aliasing_dependency(work->arena, work->problem, extend(work, &vectors), column);
    }
    return arena_check(work->arena, work->error);
}

/* `roots` has the rows of G W from `first` on. */
static void add_within_cells(const Inverse *inverse, size_t first, const Matrix *roots) {
    for (size_t a = 0; a < roots->rows; a += inverse->cells[first + a].count) {
        size_t count = inverse->cells[first + a].count;
        Matrix within = matrix_part(&inverse->within, first + a, 0, count, count);
        Matrix rows = matrix_part(roots, a, 0, count, roots->columns);
        matrix_add_cross(&within, &rows, &rows, 0);
    }
}

static taut_status invert_within_cells(const Absorption *work, const Matrix *whitener) {
    Inverse *inverse = work->inverse;
    bool precise = work->problem->precise;
    Matrix room;
    TRY(matrix_new_raw(work->scratch, size_min(BAND_ROWS + work->widest_cell, work->absorbed),
                       work->kept, precise, &room, work->error));
    TRY(matrix_new(work->arena, work->absorbed, work->widest_cell, precise, &inverse->within,
                   work->error));
    matrix_copy(&inverse->within, &inverse->own);
    for (size_t first = 0, end = 0; first < work->absorbed; first = end) {
        CellSpan last = inverse->cells[size_min(first + BAND_ROWS, work->absorbed) - 1];
        end = last.first + last.count;
        Matrix roots = matrix_part(&room, 0, 0, end - first, work->kept);
        matrix_clear(&roots);
        TRY(sparse_add_product(&roots, sparse_part(inverse->slopes, first, end - first), whitener,
                               (CrossPlan){.flags = CROSS_UPPER, .crew = work->problem->crew},
                               work->error));
        add_within_cells(inverse, first, &roots);
    }
    return TAUT_OK;
}

static taut_status run(Absorption *work) {
    enum { MOST_ENTRIES_EXPANDED = 1 << 18 };
    Inverse *inverse = work->inverse;
    LeastSquares reduced;
    TRY(arrange(work));
    TRY(read_products(work));
    TRY(solve_kept(work, &reduced));
    work->solution->failed = reduced.failed;
    if (reduced.failed)
        return TAUT_OK;
    for (size_t a = 0; a < work->absorbed; a += inverse->cells[a].count)
        if (inverse->slopes.rows[a].count > 0)
            mix_rows(work, inverse->cells[a], false);
    TRY(extend_solution(work, &reduced));
    /* The target's slopes, which come last, are no part of the inverse. */
    for (size_t a = 0; a < work->absorbed; a++)
        inverse->slopes.rows[a].count -= inverse->slopes.rows[a].count > 0;
    inverse->kept = reduced.inverse.kept;
    TRY(invert_within_cells(work, &reduced.whitener));
    if (work->absorbed * work->kept > MOST_ENTRIES_EXPANDED)
        return TAUT_OK;
    return inverse_expand(work->arena, inverse, work->problem->crew, work->error);
}

taut_status absorb_solve(Arena *arena, const Problem *problem, LeastSquares *solution,
                         taut_error *error) {
    *solution = (LeastSquares){
        .count = problem->count,
        .aliased = NEW(arena, bool, problem->count),
        .coefficients = NEW(arena, Dd, problem->count),
        .dependencies = NEW(arena, SparseRow, problem->count),
    };
    TRY(arena_check(arena, error));
    Arena scratch = {0};
    taut_status status = run(&(Absorption){.arena = arena,
                                           .scratch = &scratch,
                                           .error = error,
                                           .problem = problem,
                                           .solution = solution,
                                           .inverse = &solution->inverse});
    arena_free(&scratch);
    return status;
}
