/* The dependencies span the null space of X. Working from left to right would call a column aliased
 * if some vector of that space ends there, so those columns are the pivots of Gauss-Jordan
 * elimination from the right. */
#include "estimators/squares/aliasing.h"

#include "kernels/kernels.h"

/* The size of a term below which it is rounding. Collinear columns magnify that, hence the room. */
static double negligible_term(const Problem *problem, Numbers combination) {
    const double room = 1e3;
    ColumnNoise total = {0};
    for (size_t j = 0; j < problem->count; j++)
        noise_add(&total, problem->noise[j], combination.high[j]);
    return room * sqrt(noise_floor(total));
}

static double term_size(const Problem *problem, Numbers combination, size_t column) {
    return fabs(combination.high[column]) * problem->norms[column];
}

SparseRow aliasing_dependency(Arena *arena, const Problem *problem, Numbers combination,
                              size_t aliased) {
    double negligible = negligible_term(problem, combination);
    /* The constant stays however small it is, since it goes with the other columns' centres. */
    bool constant = problem->columns->block < 0 && problem->columns->index == 0;
    size_t terms = constant;
    for (size_t j = 0; j < problem->count; j++)
        terms += term_size(problem, combination, j) > negligible;
    SparseRow dependency = sparse_row_new(arena, terms);
    for (size_t j = 0; j < problem->count && !arena->failed; j++)
        if (j != aliased &&
            ((j == 0 && constant) || term_size(problem, combination, j) > negligible))
            sparse_row_append(&dependency, j, dd_negate(numbers_at(combination, j)));
    return dependency;
}

typedef struct {
    const Problem *problem;
    Matrix vectors;
    struct {
        double negligible;
        bool used;
        size_t pivot;
    } * about;
} NullSpace;

/* The unused vector in which a column counts for most or, if there is none, their number. */
static size_t choose_pivot(const NullSpace *space, size_t column) {
    size_t best = space->vectors.rows;
    double greatest = 1;
    for (size_t v = 0; v < space->vectors.rows; v++) {
        double weight =
            term_size(space->problem, numbers_of(matrix_row(&space->vectors, v)), column) /
            space->about[v].negligible;
        if (!space->about[v].used && weight > greatest) {
            best = v;
            greatest = weight;
        }
    }
    return best;
}

static void pivot_on(const NullSpace *space, size_t chosen, size_t column) {
    const Matrix *vectors = &space->vectors;
    Dd pivot = matrix_get(vectors, chosen, column);
    for (size_t j = 0; j < vectors->columns; j++)
        matrix_set(vectors, chosen, j,
                   j <= column ? dd_divide(matrix_get(vectors, chosen, j), pivot) : dd(0));
    space->about[chosen].negligible /= fabs(pivot.high);
    space->about[chosen].used = true;
    space->about[chosen].pivot = column;
    for (size_t v = 0; v < vectors->rows; v++) {
        Dd factor = dd_negate(matrix_get(vectors, v, column));
        if (v == chosen || factor.high == 0)
            continue;
        Summand multiple = {numbers_of(matrix_row(vectors, chosen)), 0, factor};
        kernels()->algebra->combine(&multiple, 1, column + 1, matrix_row(vectors, v));
        space->about[v].negligible =
            hypot(space->about[v].negligible, factor.high * space->about[chosen].negligible);
    }
}

/* A dependency that looks only back ends at a column that no other has, so it can stay as it is. */
static taut_status gather_null_space(Arena *scratch, const LeastSquares *found, NullSpace *space,
                                     taut_error *error) {
    size_t count = 0;
    for (size_t j = 0; j < found->count; j++)
        count += aliasing_looks_ahead(found, j);
    space->about = arena_zeroed(scratch, count, sizeof *space->about);
    TRY(arena_check(scratch, error));
    TRY(matrix_new(scratch, count, found->count, true, &space->vectors, error));
    for (size_t j = 0, v = 0; j < found->count; j++) {
        if (!aliasing_looks_ahead(found, j))
            continue;
        NumbersOut vector = matrix_row(&space->vectors, v);
        sparse_row_add_to(vector, dd(-1), &found->dependencies[j]);
        vector.high[j] = 1;
        space->about[v++].negligible = negligible_term(space->problem, numbers_of(vector));
    }
    return TAUT_OK;
}

static void restate(Arena *arena, const NullSpace *space, const LeastSquares *found,
                    LeastSquares *in_order) {
    for (size_t j = found->count; j-- > 0;) {
        size_t chosen = choose_pivot(space, j);
        if (chosen < space->vectors.rows)
            pivot_on(space, chosen, j);
        if (found->aliased[j] && !aliasing_looks_ahead(found, j)) {
            in_order->aliased[j] = true;
            in_order->dependencies[j] = sparse_row_copy(arena, &found->dependencies[j]);
        }
    }
    for (size_t v = 0; v < space->vectors.rows; v++) {
        size_t pivot = space->about[v].pivot;
        in_order->failed |= !space->about[v].used;
        in_order->aliased[pivot] = true;
        in_order->dependencies[pivot] = aliasing_dependency(
            arena, space->problem, numbers_of(matrix_row(&space->vectors, v)), pivot);
    }
}

taut_status aliasing_put_in_order(Arena *arena, const Problem *problem, const LeastSquares *found,
                                  LeastSquares *in_order, taut_error *error) {
    *in_order = (LeastSquares){
        .rank = found->rank,
        .aliased = NEW(arena, bool, found->count),
        .dependencies = NEW(arena, SparseRow, found->count),
    };
    TRY(arena_check(arena, error));
    Arena scratch = {0};
    NullSpace space = {.problem = problem};
    taut_status status = gather_null_space(&scratch, found, &space, error);
    if (status == TAUT_OK)
        restate(arena, &space, found, in_order);
    arena_free(&scratch);
    return status ? status : arena_check(arena, error);
}
