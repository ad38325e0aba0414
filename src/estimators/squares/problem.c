#include "estimators/squares/problem.h"

#include "estimators/squares/aliasing.h"
#include "estimators/squares/eliminate.h"

static taut_status solve_whole(Arena *arena, const Problem *problem, LeastSquares *solution,
                               taut_error *error) {
    size_t size = problem->count + 1;
    NormalEquations equations = {.noise = problem->noise, .team = problem->team};
    TRY(matrix_new(arena, size, size, problem->precise, &equations.products, error));
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            matrix_set(&equations.products, i, j,
                       gram_entry(problem->gram, problem->columns[i], problem->columns[j]));
    return least_squares_solve(arena, &equations, solution, error);
}

bool problem_is_sure_of(const Problem *problem, const LeastSquares *solution, size_t aliased) {
    if (problem->columns[aliased].index < 0 || problem->gram->shape->precise)
        return true;
    const SparseRow *dependency = &solution->dependencies[aliased];
    double noise = problem->noise[aliased].sums;
    double size = problem->norms[aliased];
    for (size_t e = 0; e < dependency->count; e++) {
        double weight = fabs(dependency->values.high[e]);
        noise += weight * problem->noise[dependency->columns[e]].sums;
        size += weight * problem->norms[dependency->columns[e]];
    }
    return noise < 0x1p-48 * size;
}

/* Eliminating takes the columns out of order, so it may blame the wrong ones for a dependency. Then
 * the right ones are left out, and the rest solved again. */
static taut_status solve_eliminated(Arena *arena, const Problem *problem, LeastSquares *solution,
                                    taut_error *error) {
    Arena *first_try = arena_child(arena);
    if (!first_try)
        return FAIL_MEMORY(error);
    TRY(eliminate_solve(first_try, problem, solution, error));
    bool misplaced = false;
    for (size_t j = 0; !solution->failed && j < problem->count; j++) {
        if (solution->aliased[j] && !problem_is_sure_of(problem, solution, j))
            solution->failed = true;
        misplaced |= aliasing_looks_ahead(solution, j);
    }
    if (solution->failed || !misplaced)
        return TAUT_OK;

    LeastSquares in_order;
    TRY(aliasing_put_in_order(arena, problem, solution, &in_order, error));
    arena_free(first_try);
    GramColumn *columns = NEW_COPY(arena, GramColumn, problem->columns, problem->count + 1);
    TRY(arena_check(arena, error));
    for (size_t j = 0; j < problem->count; j++)
        columns[j].index = in_order.aliased[j] ? -1 : columns[j].index;
    Problem reduced = *problem;
    reduced.columns = columns;
    TRY(eliminate_solve(arena, &reduced, solution, error));
    solution->failed |= in_order.failed || solution->rank != in_order.rank;
    solution->dependencies = in_order.dependencies;
    return TAUT_OK;
}

taut_status problem_solve(Arena *arena, const Problem *problem, LeastSquares *solution,
                          taut_error *error) {
    return problem->eliminated == ELIMINATE_NOTHING
               ? solve_whole(arena, problem, solution, error)
               : solve_eliminated(arena, problem, solution, error);
}
