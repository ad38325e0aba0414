#include "estimators/squares/partition.h"

#include "estimators/squares/products.h"
#include "kernels/kernels.h"

/* ---- Placing the columns -------------------------------------------------------------------- */

/* A column without rows is eliminated too, as a cell of its own, to keep the dense system small. */
static bool is_eliminated(const Problem *problem, GramColumn column) {
    return column.index < 0 ||
           (column.block >= 0 &&
            problem->gram->shape->blocks[column.block].grouping == (size_t)problem->eliminated);
}

/* Cells come in the order of their first columns, since their codes vary from run to run. `by_code`
 * comes with their sizes, and gains their starts. */
static void place_columns(const Absorption *work, size_t kept, CellSpan *by_code,
                          uint32_t *filled) {
    const Problem *problem = work->problem;
    Inverse *inverse = &work->solution->inverse;
    uint32_t next_cell = 0;
    for (size_t j = 0, next_kept = 0; j < problem->count; j++) {
        int32_t code = problem->columns[j].index;
        if (!is_eliminated(problem, problem->columns[j])) {
            inverse->places[j] = next_kept++;
        } else if (code < 0) {
            work->solution->aliased[j] = true;
            inverse->cells[next_cell] = (CellSpan){next_cell, 1};
            inverse->places[j] = kept + next_cell++;
        } else {
            CellSpan *cell = &by_code[code];
            if (filled[code] == 0) {
                cell->first = next_cell;
                next_cell += cell->count;
            }
            inverse->cells[cell->first + filled[code]] = *cell;
            inverse->places[j] = kept + cell->first + filled[code]++;
        }
        inverse->columns[inverse->places[j]] = j;
    }
}

static taut_status arrange(const Absorption *work, Partition *partition, CellSpan *by_code,
                           size_t codes) {
    const Problem *problem = work->problem;
    size_t eliminated = 0;
    size_t widest = 1;
    for (size_t j = 0; j < problem->count; j++) {
        GramColumn column = problem->columns[j];
        eliminated += is_eliminated(problem, column);
        if (is_eliminated(problem, column) && column.index >= 0)
            widest = size_max(widest, ++by_code[column.index].count);
    }
    *partition = (Partition){
        .kept = problem->count - eliminated,
        .eliminated = eliminated,
        .whitened = {NEW(work->arena, SparseRow, eliminated), eliminated},
    };
    Inverse *inverse = &work->solution->inverse;
    *inverse = (Inverse){
        .count = problem->count,
        .places = NEW(work->arena, size_t, problem->count),
        .columns = NEW(work->arena, size_t, problem->count),
        .cells = NEW(work->arena, CellSpan, eliminated),
    };
    uint32_t *filled = NEW(work->scratch, uint32_t, codes);
    TRY(arena_check(work->arena, work->error));
    TRY(arena_check(work->scratch, work->error));
    place_columns(work, partition->kept, by_code, filled);
    TRY(matrix_new(work->scratch, eliminated, widest, true, &partition->whiteners, work->error));
    return matrix_new(work->arena, eliminated, widest, true, &inverse->own, work->error);
}

/* ---- One cell ------------------------------------------------------------------------------- */

/* Multiplies a cell's rows of Z by R or by R'. `room` is emptied. */
static taut_status mix_rows(const Partition *partition, CellSpan cell, bool transposed, Arena *room,
                            taut_error *error) {
    SparseRow *rows = partition->whitened.rows + cell.first;
    Matrix whitener = matrix_part(&partition->whiteners, cell.first, 0, cell.count, cell.count);
    Matrix mixed;
    arena_reset(room);
    TRY(matrix_new(room, cell.count, rows->count, true, &mixed, error));
    for (size_t i = 0; i < cell.count; i++) {
        for (size_t j = i; j < cell.count; j++) {
            Summand term = {numbers_of(rows[transposed ? i : j].values), 0,
                            matrix_get(&whitener, i, j)};
            kernels()->algebra->combine(&term, 1, rows->count,
                                        matrix_row(&mixed, transposed ? j : i));
        }
    }
    for (size_t i = 0; i < cell.count; i++) {
        Matrix from = matrix_part(&mixed, i, 0, 1, rows->count);
        matrix_copy(&(Matrix){.high = rows[i].values.high, .low = rows[i].values.low}, &from);
    }
    return TAUT_OK;
}

/* What one thread works with. */
typedef struct {
    const Absorption *work;
    const Partition *partition;
    Arena *arena, *room; /* for what lasts, and for one cell */
    ProductReader reader;
    taut_status status;
    taut_error error;
} CellSolver;

static void keep_cell(const CellSolver *solver, CellSpan cell, const LeastSquares *alone) {
    LeastSquares *solution = solver->work->solution;
    const size_t *columns = solution->inverse.columns + solver->partition->kept + cell.first;
    Matrix whitener =
        matrix_part(&solver->partition->whiteners, cell.first, 0, cell.count, cell.count);
    Matrix own = matrix_part(&solution->inverse.own, cell.first, 0, cell.count, cell.count);
    matrix_copy(&whitener, &alone->whitener);
    matrix_copy(&own, &alone->inverse.kept);
    for (size_t i = 0; i < cell.count; i++) {
        SparseRow *dependency = &alone->dependencies[i];
        solution->aliased[columns[i]] = alone->aliased[i];
        for (size_t e = 0; e < dependency->count; e++)
            dependency->columns[e] = (int32_t)columns[dependency->columns[e]];
        if (dependency->count > 0)
            solution->dependencies[columns[i]] = sparse_row_copy(solver->arena, dependency);
    }
}

static taut_status solve_cell(CellSolver *solver, CellSpan cell) {
    const Problem *problem = solver->work->problem;
    const Partition *partition = solver->partition;
    const size_t *originals =
        solver->work->solution->inverse.columns + partition->kept + cell.first;
    GramColumn *columns = NEW(solver->room, GramColumn, cell.count + 1);
    ColumnNoise *noise = NEW(solver->room, ColumnNoise, cell.count + 1);
    TRY(arena_check(solver->room, &solver->error));
    for (size_t i = 0; i < cell.count; i++) {
        columns[i] = problem->columns[originals[i]];
        noise[i] = problem->noise[originals[i]];
    }
    columns[cell.count].index = -1; /* no target */
    Problem of_cell = {.gram = problem->gram,
                       .count = cell.count,
                       .columns = columns,
                       .noise = noise,
                       .eliminated = ELIMINATE_NOTHING,
                       .precise = true};
    LeastSquares alone;
    TRY(problem_solve(solver->room, &of_cell, &alone, &solver->error));
    keep_cell(solver, cell, &alone);

    products_mark(&solver->reader, columns, cell.count, partition->kept + 1);
    for (size_t i = 0; i < cell.count; i++) {
        products_read(&solver->reader, columns[i], partition->kept + 1);
        partition->whitened.rows[cell.first + i] =
            sparse_row_copy(solver->arena, &solver->reader.row);
    }
    TRY(arena_check(solver->arena, &solver->error));
    return mix_rows(partition, cell, true, solver->room, &solver->error);
}

/* ---- All of them ---------------------------------------------------------------------------- */

/* Cells are taken in the order of their codes, which is how the Gram state lies in memory. */
enum { CODES_PER_TASK = 128 };

typedef struct {
    const CellSpan *by_code;
    size_t codes;
    CellSolver *solvers;
} Cells;

static void solve_some_cells(const void *context, size_t task, size_t worker) {
    const Cells *cells = context;
    CellSolver solver = cells->solvers[worker];
    size_t end = size_min((task + 1) * CODES_PER_TASK, cells->codes);
    for (size_t code = task * CODES_PER_TASK; code < end && solver.status == TAUT_OK; code++)
        if (cells->by_code[code].count > 0)
            solver.status = solve_cell(&solver, cells->by_code[code]);
    cells->solvers[worker] = solver;
}

static taut_status solve_cells(const Absorption *work, const Partition *partition,
                               const ProductReader *reader, Cells cells) {
    enum { PRODUCTS_A_CELL = 4000, PRODUCTS_AN_ENTRY = 20 }; /* that would take as long */
    Team *team = work->problem->team;
    double products = (double)partition->eliminated *
                      (PRODUCTS_A_CELL + PRODUCTS_AN_ENTRY * (double)partition->kept);
    size_t tasks = (cells.codes + CODES_PER_TASK - 1) / CODES_PER_TASK;
    size_t workers = size_min(team_workers(team, products), tasks);
    size_t count = size_max(workers, 1);
    cells.solvers = NEW(work->scratch, CellSolver, count);
    TRY(arena_check(work->scratch, work->error));
    for (CellSolver *solver = cells.solvers; solver < cells.solvers + count; solver++) {
        *solver = (CellSolver){.work = work,
                               .partition = partition,
                               .arena = arena_child(work->arena),
                               .room = arena_child(work->scratch),
                               .reader = *reader};
        TRY(product_reader_init(work->scratch, &solver->reader, partition->kept + 1, work->error));
    }
    TRY(arena_check(work->arena, work->error));
    team_run(team, (Tasks){solve_some_cells, &cells, tasks, workers});
    for (size_t i = 0; i < count; i++)
        if (cells.solvers[i].status != TAUT_OK)
            return FAIL_MEMORY(work->error);
    return team_check(team, work->error);
}

taut_status partition_build(const Absorption *work, Partition *partition) {
    const Problem *problem = work->problem;
    size_t codes = problem->gram->cells_met[problem->eliminated];
    CellSpan *by_code = NEW(work->scratch, CellSpan, codes);
    TRY(arena_check(work->scratch, work->error));
    TRY(arrange(work, partition, by_code, codes));

    size_t size = partition->kept + 1;
    GramColumn *columns = NEW(work->scratch, GramColumn, size);
    ProductReader reader = {.gram = problem->gram, .columns = columns};
    partition->products = (Sparse){NEW(work->scratch, SparseRow, size), size};
    TRY(product_reader_init(work->scratch, &reader, size, work->error));
    for (size_t i = 0; i < size; i++) {
        columns[i] = problem->columns[kept_column(work, partition, i)];
        products_mark(&reader, &columns[i], 1, i + 1);
        products_read(&reader, columns[i], i + 1);
        partition->products.rows[i] = sparse_row_copy(work->scratch, &reader.row);
    }
    return solve_cells(work, partition, &reader, (Cells){.by_code = by_code, .codes = codes});
}

taut_status partition_find_slopes(const Absorption *work, const Partition *partition) {
    const CellSpan *cells = work->solution->inverse.cells;
    Arena *room = arena_child(work->scratch);
    TRY(arena_check(work->scratch, work->error));
    for (size_t a = 0; a < partition->eliminated; a += cells[a].count)
        if (partition->whitened.rows[a].count > 0)
            TRY(mix_rows(partition, cells[a], false, room, work->error));
    return TAUT_OK;
}
