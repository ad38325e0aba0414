#include "model/equations.h"

#include "solve/absorb.h"

GramColumn normal_column(const Layout *layout, size_t column) {
    if (column == layout->count)
        return (GramColumn){DENSE_BLOCK, (int32_t)layout->dense_count + 1};
    ColumnOrigin origin = layout->origins[column];
    return (GramColumn){origin.block, origin.index + (origin.block == DENSE_BLOCK)};
}

int32_t equations_largest_block(const Layout *layout, size_t *size) {
    int32_t largest = NO_INDEX;
    *size = 0;
    for (size_t b = 0; b < layout->block_count; b++) {
        size_t columns = 0;
        for (size_t cell = 0; cell < layout->blocks[b].cell_count; cell++)
            columns += layout->blocks[b].columns[cell] >= 0;
        if (columns > *size) {
            largest = (int32_t)b;
            *size = columns;
        }
    }
    return largest;
}

taut_status equations_solve(Arena *arena, Fit *fit, Method method, const ColumnNoise *noise,
                            taut_error *error) {
    const Layout *layout = &fit->plane.layout;
    size_t *absorbed = NEW(arena, size_t, layout->count);
    size_t *others = NEW(arena, size_t, layout->count + 1);
    Dd *squares = NEW(arena, Dd, layout->count);
    TRY(arena_check(arena, error));
    size_t absorbed_count = 0;
    size_t other_count = 0;
    for (size_t j = 0; j <= layout->count; j++) {
        if (method.absorbed != NO_INDEX && normal_column(layout, j).block == method.absorbed &&
            normal_product(fit, j, j).high > 0) {
            squares[absorbed_count] = normal_product(fit, j, j);
            absorbed[absorbed_count++] = j;
        } else {
            others[other_count++] = j;
        }
    }

    Partitioned problem = {
        .absorbed = absorbed, .others = others, .squares = squares, .threads = method.threads};
    TRY(matrix_new(arena, other_count, other_count, method.precise, &problem.products, error));
    TRY(matrix_new(arena, other_count, absorbed_count, method.precise, &problem.crossed, error));
    for (size_t i = 0; i < other_count; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix_set(&problem.products, i, j, normal_product(fit, others[i], others[j]));
        for (size_t a = 0; a < absorbed_count; a++)
            matrix_set(&problem.crossed, i, a, normal_product(fit, others[i], absorbed[a]));
    }
    if (absorbed_count == 0)
        return least_squares_solve_on(method.threads, arena, &problem.products, noise,
                                      &fit->squares, error);
    return absorb_solve(arena, &problem, noise, &fit->squares, error);
}
