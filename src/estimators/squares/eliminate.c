/* In the notation of partition.h, what the eliminated columns leave of the others has the products
 * A - Z'Z: the Schur complement. That is solved densely, with a whitener W. The rest follows from
 * the slopes G, as in numeric/inverse.h. Within a cell the inverse is R R' + (G W) (G W)', in which
 * nothing cancels.
 *
 * A and Z are held in double-double. So even a solve in doubles has exact products to correct
 * itself by, which a rare reference level, leaving little of the intercept, calls for. */
#include "estimators/squares/eliminate.h"

#include "estimators/squares/aliasing.h"
#include "estimators/squares/partition.h"

/* ---- The dense system ----------------------------------------------------------------------- */

/* So many rows of Z or G are made dense at a time. */
enum { BAND_ROWS = 1024 };

static taut_status form_complement(const Absorption *work, const Partition *partition,
                                   Matrix *complement) {
    size_t size = partition->kept + 1;
    bool precise = work->problem->precise;
    Matrix dense;
    Arena *room = arena_child(work->scratch);
    TRY(matrix_new(work->arena, size, size, precise, complement, work->error));
    TRY(matrix_new_raw(work->scratch, size_min(BAND_ROWS, partition->eliminated), size, precise,
                       &dense, work->error));
    TRY(arena_check(work->scratch, work->error));
    for (size_t first = 0; first < partition->eliminated; first += BAND_ROWS) {
        Sparse band = sparse_part(partition->whitened, first,
                                  size_min(BAND_ROWS, partition->eliminated - first));
        Sparse transposed;
        arena_reset(room);
        TRY(sparse_transpose(room, band, size, &transposed, work->error));
        matrix_clear(&dense);
        sparse_spread(band, &dense);
        TRY(sparse_add_product(
            complement, transposed, &dense,
            (CrossPlan){.flags = CROSS_SUBTRACT | CROSS_LOWER, .team = work->problem->team},
            work->error));
    }
    for (size_t i = 0; i < size; i++) {
        const SparseRow *row = &partition->products.rows[i];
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
    const Partition *partition = context;
    for (size_t i = 0; i < partition->products.count; i++) {
        SparseRow row = partition->products.rows[i];
        Dd sum = dd_add(numbers_at(numbers_of(out), i), sparse_row_dot(&row, vector));
        out.high[i] = sum.high;
        out.low[i] = sum.low;
        row.count--; /* the diagonal */
        sparse_row_add_to(out, numbers_at(vector, i), &row);
    }
    for (size_t a = 0; a < partition->eliminated; a++) {
        const SparseRow *row = &partition->whitened.rows[a];
        sparse_row_add_to(out, dd_negate(sparse_row_dot(row, vector)), row);
    }
}

static taut_status solve_kept(const Absorption *work, const Partition *partition,
                              LeastSquares *reduced) {
    const Problem *problem = work->problem;
    ColumnNoise *noise = NEW(work->scratch, ColumnNoise, partition->kept + 1);
    double *norms = NEW(work->scratch, double, partition->kept + 1);
    TRY(arena_check(work->scratch, work->error));
    for (size_t i = 0; i <= partition->kept; i++) {
        noise[i] = problem->noise[kept_column(work, partition, i)];
        norms[i] = problem->norms[kept_column(work, partition, i)];
    }
    ExactProducts exact = {multiply_exactly, partition, norms};
    NormalEquations equations = {
        .noise = noise, .exact = problem->precise ? NULL : &exact, .team = problem->team};
    TRY(form_complement(work, partition, &equations.products));
    return least_squares_solve(work->scratch, &equations, reduced, work->error);
}

/* ---- Back to all the columns ---------------------------------------------------------------- */

/* Given a combination of the kept columns and the target, in the first row of `vectors`, writes in
 * the second the combination of all the columns that is orthogonal to the eliminated ones. */
static Numbers extend(const Absorption *work, const Partition *partition, const Matrix *vectors) {
    Numbers kept = numbers_of(matrix_row(vectors, 0));
    for (size_t i = 0; i < partition->kept; i++)
        matrix_set(vectors, 1, kept_column(work, partition, i), numbers_at(kept, i));
    for (size_t a = 0; a < partition->eliminated; a++)
        matrix_set(
            vectors, 1, work->solution->inverse.columns[partition->kept + a],
            dd_subtract(dd(0), sparse_row_dot(&work->solution->inverse.slopes.rows[a], kept)));
    return numbers_of(matrix_row(vectors, 1));
}

static taut_status extend_solution(const Absorption *work, const Partition *partition,
                                   const LeastSquares *reduced) {
    LeastSquares *solution = work->solution;
    Matrix vectors;
    TRY(matrix_new(work->scratch, 2, solution->count + 1, true, &vectors, work->error));
    for (size_t i = 0; i < partition->kept; i++)
        matrix_set(&vectors, 0, i, reduced->coefficients[i]);
    matrix_set(&vectors, 0, partition->kept, dd(-1));
    Numbers coefficients = extend(work, partition, &vectors);
    for (size_t j = 0; j < solution->count; j++)
        solution->coefficients[j] = numbers_at(coefficients, j);
    solution->residual_sum = reduced->residual_sum;

    for (size_t i = 0; i < partition->kept; i++) {
        if (!reduced->aliased[i])
            continue;
        size_t column = kept_column(work, partition, i);
        matrix_clear(&vectors);
        sparse_row_add_to(matrix_row(&vectors, 0), dd(-1), &reduced->dependencies[i]);
        matrix_set(&vectors, 0, i, dd(1));
        solution->aliased[column] = true;
        solution->dependencies[column] = aliasing_dependency(
            work->arena, work->problem, extend(work, partition, &vectors), column);
    }
    for (size_t j = 0; j < solution->count; j++)
        solution->rank += !solution->aliased[j];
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

static taut_status invert_within_cells(const Absorption *work, const Partition *partition,
                                       const Matrix *whitener) {
    Inverse *inverse = &work->solution->inverse;
    bool precise = work->problem->precise;
    Matrix room;
    TRY(matrix_new_raw(work->scratch,
                       size_min(BAND_ROWS + inverse->own.columns, partition->eliminated),
                       partition->kept, precise, &room, work->error));
    TRY(matrix_new(work->arena, partition->eliminated, inverse->own.columns, precise,
                   &inverse->within, work->error));
    matrix_copy(&inverse->within, &inverse->own);
    for (size_t first = 0, end = 0; first < partition->eliminated; first = end) {
        CellSpan last = inverse->cells[size_min(first + BAND_ROWS, partition->eliminated) - 1];
        end = last.first + last.count;
        Matrix roots = matrix_part(&room, 0, 0, end - first, partition->kept);
        matrix_clear(&roots);
        TRY(sparse_add_product(&roots, sparse_part(inverse->slopes, first, end - first), whitener,
                               (CrossPlan){.flags = CROSS_UPPER, .team = work->problem->team},
                               work->error));
        add_within_cells(inverse, first, &roots);
    }
    return TAUT_OK;
}

static taut_status solve_in_two_parts(const Absorption *work) {
    enum { MOST_ENTRIES_EXPANDED = 1 << 18 }; /* beyond it, only those who need them pay */
    Inverse *inverse = &work->solution->inverse;
    Partition partition;
    LeastSquares reduced;
    TRY(partition_build(work, &partition));
    TRY(solve_kept(work, &partition, &reduced));
    work->solution->failed = reduced.failed;
    if (reduced.failed)
        return TAUT_OK;
    TRY(partition_find_slopes(work, &partition));
    inverse->slopes = partition.whitened;
    inverse->kept = reduced.inverse.kept;
    if (work->problem->precise) {
        Matrix *kept = &work->solution->kept_whitener;
        TRY(matrix_new(work->arena, partition.kept, partition.kept, true, kept, work->error));
        matrix_copy(kept, &reduced.whitener);
    }
    TRY(extend_solution(work, &partition, &reduced));
    /* The target's slopes, which come last, are no part of the inverse. */
    for (size_t a = 0; a < partition.eliminated; a++)
        inverse->slopes.rows[a].count -= inverse->slopes.rows[a].count > 0;
    TRY(invert_within_cells(work, &partition, &reduced.whitener));
    if (partition.eliminated * partition.kept > MOST_ENTRIES_EXPANDED)
        return TAUT_OK;
    return inverse_expand(work->arena, inverse, work->problem->team, work->error);
}

taut_status eliminate_solve(Arena *arena, const Problem *problem, LeastSquares *solution,
                            taut_error *error) {
    *solution = (LeastSquares){
        .count = problem->count,
        .aliased = NEW(arena, bool, problem->count),
        .coefficients = NEW(arena, Dd, problem->count),
        .dependencies = NEW(arena, SparseRow, problem->count),
    };
    TRY(arena_check(arena, error));
    Arena scratch = {0};
    taut_status status =
        solve_in_two_parts(&(Absorption){arena, &scratch, problem, solution, error});
    arena_free(&scratch);
    return status;
}

/* ---- Refining ------------------------------------------------------------------------------- */

/* Row i of `out` is row sources[i] of `matrix`. */
static taut_status reorder_rows(Arena *arena, const Matrix *matrix, const size_t *sources,
                                Matrix *out, taut_error *error) {
    TRY(matrix_new(arena, matrix->rows, matrix->columns, true, out, error));
    for (size_t i = 0; i < matrix->rows; i++) {
        Matrix to = matrix_part(out, i, 0, 1, out->columns);
        Matrix from = matrix_part(matrix, sources[i], 0, 1, out->columns);
        matrix_copy(&to, &from);
    }
    return TAUT_OK;
}

taut_status eliminate_extend_whitener(Arena *arena, const LeastSquares *solution, Team *team,
                                      Matrix *extended, taut_error *error) {
    Inverse by_place = solution->inverse;
    by_place.kept = solution->kept_whitener;
    TRY(inverse_expand(arena, &by_place, team, error));
    return reorder_rows(arena, &by_place.kept, by_place.places, extended, error);
}

taut_status eliminate_invert(Arena *arena, LeastSquares *solution, const Matrix *extended,
                             Team *team, taut_error *error) {
    Inverse *inverse = &solution->inverse;
    size_t kept = extended->columns;
    Matrix by_place;
    TRY(reorder_rows(arena, extended, inverse->columns, &by_place, error));
    Matrix above = matrix_part(&by_place, 0, 0, kept, kept);
    Matrix below = matrix_part(&by_place, kept, 0, inverse->slopes.count, kept);
    TRY(matrix_new(arena, inverse->count, kept, true, &inverse->kept, error));
    matrix_add_cross_as(&inverse->kept, &by_place, &above, (CrossPlan){.team = team});
    matrix_copy(&inverse->within, &inverse->own);
    add_within_cells(inverse, 0, &below);
    return team_check(team, error);
}
