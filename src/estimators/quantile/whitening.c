/* Let C = inverse(X'WX). Then X C e_j is orthogonal to every column but the jth, so it is that
 * column's residual from the others, and C_jj times the column's sum of squares is its variance
 * inflation. Leaving the column out of X takes C e_j e_j' C / C_jj from C. So finding the stand-ins
 * is Cholesky's method on C, with the most inflated column as each pivot, stopped early. */
#include "estimators/quantile/whitening.h"

#include "kernels/kernels.h"

/* The variance inflation that is let pass. A stand-in for a factor's column makes rows wider. */
static const double DENSE_LIMIT = 1e5, THOROUGH_LIMIT = 16, FACTOR_LIMIT = 1e8;

#define NO_COLUMN SIZE_MAX

typedef struct {
    const SquaresFit *fit;
    const Layout *layout;
    double dense_limit;
    double *squares; /* each column's sum of them */
    Dd *diagonal;    /* of what is left of C */
    StandIns *found;
    Summand *summands;
} Whitening;

static void put(NumbersOut vector, size_t index, Dd value) {
    matrix_set(&(Matrix){.high = vector.high, .low = vector.low}, 0, index, value);
}

/* The column of C with the stand-ins so far taken out of it. `by_place` is scratch. */
static void find_residual(const Whitening *work, size_t column, Matrix by_place, NumbersOut out) {
    const Inverse *inverse = &work->fit->solution.inverse;
    size_t kept = inverse->kept.columns;
    size_t own = inverse_place(inverse, column);
    for (size_t place = 0; place < inverse->count; place++) {
        size_t other = inverse_column(inverse, place);
        bool apart = own >= kept && place >= kept &&
                     inverse->cells[own - kept].first != inverse->cells[place - kept].first;
        Dd entry = apart ? dd_negate(sparse_row_dot(&inverse->slopes.rows[place - kept],
                                                    numbers_of(matrix_row(&by_place, 0))))
                         : inverse_entry(inverse, other, column);
        matrix_set(&by_place, 0, place, entry);
        put(out, other, entry);
    }
    const StandIns *found = work->found;
    for (size_t k = 0; k < found->count; k++) {
        Numbers earlier = numbers_of(found->combinations[k]);
        work->summands[k] = (Summand){earlier, 0, dd_negate(numbers_at(earlier, column))};
    }
    kernels()->algebra->combine(work->summands, found->count, inverse->count, out);
    for (size_t k = 0; k < found->count; k++)
        put(out, found->replaced[k], dd(0));
}

static double inflation(const Whitening *work, size_t column) {
    return work->diagonal[column].high * work->squares[column];
}

typedef enum { DENSE, SLOPE, INDICATOR } ColumnKind;

static ColumnKind kind_of(const Whitening *work, size_t column) {
    int32_t block = work->layout->origins[column].block;
    if (block == DENSE_BLOCK)
        return DENSE;
    return work->fit->view.design->blocks[block].value == NO_INDEX ? INDICATOR : SLOPE;
}

static size_t most_inflated(const Whitening *work, ColumnKind kind, double limit) {
    size_t worst = NO_COLUMN;
    for (size_t j = work->layout->intercept; j < work->layout->count; j++) {
        if (inflation(work, j) > limit && kind_of(work, j) == kind) {
            limit = inflation(work, j);
            worst = j;
        }
    }
    return worst;
}

/* A light reference level inflates the intercept far more than it does any of the other levels,
 * which share the blame. Levels of equal weight inflate it by their number. */
static size_t choose_column(const Whitening *work) {
    size_t column = most_inflated(work, DENSE, work->dense_limit);
    if (column == NO_COLUMN)
        column = most_inflated(work, SLOPE, FACTOR_LIMIT);
    if (column != NO_COLUMN)
        return column;
    bool light_reference =
        work->layout->intercept && inflation(work, 0) > DENSE_LIMIT * (double)work->layout->count;
    return most_inflated(work, INDICATOR, light_reference ? DENSE_LIMIT : FACTOR_LIMIT);
}

static void add_stand_in(const Whitening *work, size_t column, NumbersOut residual) {
    Dd scale = dd_divide(dd(1), dd_sqrt(numbers_at(numbers_of(residual), column)));
    for (size_t j = 0; j < work->layout->count; j++) {
        Dd entry = dd_multiply(numbers_at(numbers_of(residual), j), scale);
        put(residual, j, entry);
        work->diagonal[j] = dd_add_product(work->diagonal[j], entry, dd_negate(entry));
    }
    work->found->replaced[work->found->count] = column;
    work->found->combinations[work->found->count++] = residual;
}

static bool share_cell(const Whitening *work, size_t a, size_t b) {
    const Block *blocks = work->fit->view.design->blocks;
    ColumnOrigin one = work->layout->origins[a];
    ColumnOrigin other = work->layout->origins[b];
    return other.block != DENSE_BLOCK && one.index == other.index &&
           blocks[one.block].grouping == blocks[other.block].grouping;
}

/* Drops the other cells' columns from a stand-in, unless it would be much longer without them. */
static bool confine_to_cell(const Whitening *work, size_t column, NumbersOut combination) {
    const double longest = 16;
    size_t count = work->layout->count;
    Numbers parts = numbers_of(combination);
    Dd square = dd(0);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count && share_cell(work, column, i); j++)
            if (share_cell(work, column, j))
                square =
                    dd_add_product(square, dd_multiply(numbers_at(parts, i), numbers_at(parts, j)),
                                   normal_product(work->fit, i, j));
    if (!(square.high < longest * longest))
        return false;
    for (size_t j = 0; j < count; j++)
        if (!share_cell(work, column, j))
            put(combination, j, dd(0));
    return true;
}

taut_status stand_ins_find(const Job *job, const SquaresFit *fit, bool thorough, Arena *arena,
                           StandIns *found) {
    size_t count = fit->linear.layout.count;
    *found = (StandIns){0, NEW_RAW(arena, size_t, count), NEW_RAW(arena, NumbersOut, count),
                        NEW(arena, bool, count)};
    Whitening work = {
        .fit = fit,
        .layout = &fit->linear.layout,
        .dense_limit = thorough ? THOROUGH_LIMIT : DENSE_LIMIT,
        .squares = NEW_RAW(arena, double, count),
        .diagonal = NEW_RAW(arena, Dd, count),
        .found = found,
        .summands = NEW_RAW(arena, Summand, count),
    };
    Matrix scratch;
    TRY(matrix_new(arena, 1, count, true, &scratch, job->error));
    TRY(arena_check(arena, job->error));
    for (size_t j = 0; j < count; j++) {
        work.squares[j] = normal_product(fit, j, j).high;
        work.diagonal[j] = inverse_entry(&fit->solution.inverse, j, j);
    }
    Team team = job_team(job);
    for (size_t j = choose_column(&work); j != NO_COLUMN && team_carry_on(&team, 0, 1);
         j = choose_column(&work)) {
        Matrix residual;
        TRY(matrix_new_raw(arena, 1, count, true, &residual, job->error));
        find_residual(&work, j, scratch, matrix_row(&residual, 0));
        if (residual.high[j] > 0)
            add_stand_in(&work, j, matrix_row(&residual, 0));
        work.diagonal[j] = dd(0);
    }
    for (size_t k = 0; k < found->count; k++)
        found->local[k] = kind_of(&work, found->replaced[k]) == SLOPE &&
                          confine_to_cell(&work, found->replaced[k], found->combinations[k]);
    return team_check(&team, job->error);
}
