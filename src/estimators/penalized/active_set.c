/* The active-set method of Osborne, Presnell and Turlach (2000).
 *
 * Given which coefficients are not 0, and their signs, the optimum solves linear equations. So the
 * method keeps a Cholesky factor of the active columns, drops those whose coefficients would change
 * sign, and admits those whose gradients exceed the lasso's pull, until there are none of either.
 * Each penalty starts from the set of the one before. Unlike coordinate descent it ends at the
 * exact optimum, and correlated columns do not slow it. */
#include "estimators/penalized/cholesky.h"
#include "estimators/penalized/path.h"
#include "numeric/ranking.h"

/* The share of a column's sum of squares that the active ones must leave: for it to be plainly
 * independent of them, and for that share to be more than rounding. */
static const double INDEPENDENT = 1e-10;
static const double BARELY_INDEPENDENT = 1e-14;

/* Of a gradient, beside its terms. */
static const double ROUNDING = 1e-14;

typedef struct {
    const TrainingSet *training;
    Cholesky factor;
    Strength strength;
    double slack; /* as ROUNDING, which it outgrows only if the search stalls */
    /* For each column */
    double *coefficients;
    int8_t *signs;      /* 0 unless it is active */
    double *gradients;  /* kept up to date only for the columns that are not */
    double *earlier;    /* the gradients at the penalty before the last */
    uint32_t *watched;  /* the inactive columns, those that are likely to enter first */
    uint32_t *entering; /* scratch, like the rest */
    double *solution;
    Ranked *excesses;
} Search;

static void drop(Search *search, size_t place) {
    uint32_t column = search->factor.members[place];
    search->gradients[column] = -search->signs[column] * search->strength.lasso;
    search->coefficients[column] = 0;
    search->signs[column] = 0;
    cholesky_remove(&search->factor, place);
}

static size_t admit(Search *search, ColumnList columns, double least) {
    Cholesky *factor = &search->factor;
    size_t before = factor->count;
    cholesky_append(factor, columns, least);
    for (size_t i = before; i < factor->count; i++)
        search->signs[factor->members[i]] = search->gradients[factor->members[i]] < 0 ? 1 : -1;
    return factor->count - before;
}

/* How far along the way from `from` to `to` a coefficient of that sign reaches 0; or 2, if never.
 */
static double crossing(double from, double to, int sign) {
    return sign * to > 0 ? 2 : from == 0 ? 0 : from / (from - to);
}

/* Moves to the optimum of the active columns, less those that must go. The safe way stops wherever
 * a coefficient reaches 0, so the objective always falls. The bold way drops them all at once. */
static void settle(Search *search, bool bold) {
    Cholesky *factor = &search->factor;
    double *solution = search->solution;
    for (double step = 0; step <= 1;) {
        cholesky_minimise(factor, search->signs, search->strength, solution);
        step = 2;
        for (size_t i = 0; i < factor->count; i++) {
            uint32_t j = factor->members[i];
            double own = crossing(search->coefficients[j], solution[i], search->signs[j]);
            step = own < step ? own : step;
        }
        for (size_t i = factor->count; i-- > 0;) {
            double *coefficient = &search->coefficients[factor->members[i]];
            double own = crossing(*coefficient, solution[i], search->signs[factor->members[i]]);
            if (own <= 1 && (bold || own == step))
                drop(search, i);
            else if (step > 1)
                *coefficient = solution[i];
            else
                *coefficient += step * (solution[i] - *coefficient);
        }
    }
}

/* Those of the columns whose gradients exceed the lasso most. Few can enter of many that are alike,
 * so there is a limit. They keep their order, so of two equal columns the first is always taken. */
static ColumnList list_entering(const Search *search, ColumnList columns) {
    enum { MOST_ENTERING = 2 * MOST_ENTRY_ROWS };
    const TrainingSet *training = search->training;
    double slack = search->slack * training_size(training, search->coefficients);
    size_t count = 0;
    for (const uint32_t *j = columns.items; j < columns.items + columns.count; j++) {
        double size = fabs(search->gradients[*j]);
        if (size - search->strength.lasso > slack * training->norms[*j] && !search->signs[*j]) {
            search->excesses[count] = (Ranked){-size, 1, *j};
            search->entering[count++] = *j;
        }
    }
    if (count <= MOST_ENTERING)
        return (ColumnList){search->entering, count};
    double least = -search->excesses[rank_by_weight(search->excesses, count, MOST_ENTERING)].key;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(search->gradients[search->entering[i]]) >= least * (1 - INDEPENDENT))
            search->entering[kept++] = search->entering[i];
    return (ColumnList){search->entering, kept};
}

/* The column is a combination of the active ones. Shifting weight from them to it leaves the fit as
 * it is and lowers the penalty, until one of them reaches 0 and gives up its place. */
static bool exchange(Search *search, uint32_t column) {
    const Cholesky *factor = &search->factor;
    double *shares = search->solution;
    training_entries(search->training, (ColumnList){&column, 1},
                     (ColumnList){factor->members, factor->count},
                     &(Matrix){.rows = 1, .high = shares});
    cholesky_solve(factor, shares);
    int sign = search->gradients[column] < 0 ? 1 : -1;
    double step = INFINITY;
    size_t leaving = 0;
    for (size_t i = 0; i < factor->count; i++) {
        uint32_t j = factor->members[i];
        double rate = sign * search->signs[j] * shares[i];
        if (rate > 0 && fabs(search->coefficients[j]) < step * rate) {
            step = fabs(search->coefficients[j]) / rate;
            leaving = i;
        }
    }
    if (step == INFINITY)
        return false;
    for (size_t i = 0; i < factor->count; i++)
        search->coefficients[factor->members[i]] -= sign * step * shares[i];
    drop(search, leaving);
    if (admit(search, (ColumnList){&column, 1}, BARELY_INDEPENDENT))
        search->coefficients[column] = sign * step;
    return true;
}

/* Lists the inactive columns whose gradients are at least `least`. */
static ColumnList list_inactive(const Search *search, double least) {
    const TrainingSet *training = search->training;
    size_t count = 0;
    for (const uint32_t *j = training->usable; j < training->usable + training->usable_count; j++) {
        search->watched[count] = *j;
        count += !search->signs[*j] & (fabs(search->gradients[*j]) >= least);
    }
    return (ColumnList){search->watched, count};
}

static ColumnList check_columns(const Search *search, ColumnList columns) {
    if (columns.count > 0)
        training_multiply(search->training, search->coefficients, columns, search->gradients);
    return list_entering(search, columns);
}

/* Columns whose gradients were well short of the lasso are checked only once the rest are right.
 * In a wide table that would still take most of the time, but rough gradients clear nearly all. */
static ColumnList find_entering(const Search *search) {
    const double likely = 0.85;
    const TrainingSet *training = search->training;
    double lasso = search->strength.lasso;
    ColumnList near = list_inactive(search, likely * lasso);
    ColumnList entering = check_columns(search, near);
    if (entering.count > 0 || near.count + search->factor.count == training->usable_count)
        return entering;
    ColumnList all = list_inactive(search, 0);
    if (!training->wide)
        return check_columns(search, all);
    double error =
        training_multiply_roughly(training, search->coefficients, all, search->gradients);
    return check_columns(search, list_inactive(search, lasso - error));
}

static taut_status optimise(Search *search, Workspace *space) {
    enum { BOLD_ROUNDS = 4, SPARE_ROUNDS = 100 };
    search->slack = ROUNDING;
    admit(search, list_entering(search, training_usable(search->training)), INDEPENDENT);
    settle(search, true);
    for (size_t round = 0; round < SPARE_ROUNDS + 10 * search->training->count; round++) {
        TRY(workspace_check(space));
        ColumnList entering = find_entering(search);
        if (entering.count == 0)
            break;
        if (!admit(search, entering, INDEPENDENT) &&
            !admit(search, (ColumnList){entering.items, 1}, BARELY_INDEPENDENT))
            exchange(search, *entering.items);
        settle(search, round < BOLD_ROUNDS);
        bool entered = false;
        for (size_t i = 0; i < entering.count; i++)
            entered |= search->signs[entering.items[i]] != 0;
        /* In exact arithmetic, a safe round always keeps a newcomer. */
        if (!entered && round >= BOLD_ROUNDS)
            search->slack *= 4;
    }
    return TAUT_OK;
}

/* Gradients are linear in the penalty while the active set stays the same, so the last two foretell
 * nearly all the columns that will enter. `pace` is this step's length over the last one's. */
static void foretell_gradients(const Search *search, double pace) {
    for (size_t j = 0; j < search->training->count; j++) {
        double last =
            search->signs[j] ? -search->signs[j] * search->strength.lasso : search->gradients[j];
        search->gradients[j] = last + pace * (last - search->earlier[j]);
        search->earlier[j] = last;
    }
}

/* A small factor is sooner made again than worked around. */
static bool needs_new_factor(const Search *search) {
    enum { SMALL = 150 };
    const double most_fall = 1.6;
    double had = search->factor.ridge;
    double ridge = search->strength.ridge;
    return had != ridge && (search->factor.count < SMALL || had < ridge || had > most_fall * ridge);
}

static void change_ridge(Search *search, double ridge) {
    Cholesky *factor = &search->factor;
    size_t count = factor->count;
    memcpy(search->entering, factor->members, count * sizeof *factor->members);
    cholesky_clear(factor, ridge);
    cholesky_append(factor, (ColumnList){search->entering, count}, BARELY_INDEPENDENT);
    for (size_t i = 0, kept = 0; i < count; i++) {
        uint32_t j = search->entering[i];
        if (kept < factor->count && factor->members[kept] == j)
            kept++;
        else
            search->coefficients[j] = search->signs[j] = 0;
    }
}

static taut_status search_init(const Path *path, Workspace *space, Search *search) {
    const TrainingSet *training = path->training;
    Arena *arena = &space->arena;
    size_t width = training->count + 1;
    *search = (Search){
        .training = training,
        .coefficients = NEW(arena, double, width),
        .signs = NEW(arena, int8_t, width),
        .gradients = NEW_RAW(arena, double, width),
        .earlier = NEW(arena, double, width),
        .watched = NEW_RAW(arena, uint32_t, width),
        .entering = NEW_RAW(arena, uint32_t, width),
        .solution = NEW_RAW(arena, double, width),
        .excesses = NEW_RAW(arena, Ranked, width),
    };
    TRY(arena_check(arena, &space->error));
    search->coefficients[training->count] = -1;
    for (size_t j = 0; j < width; j++)
        search->gradients[j] = -training->covariances[j];
    size_t most =
        path->strengths->ridge > 0 ? training->usable_count : training_most_rank(training);
    return cholesky_init(arena, training, most, &search->factor, &space->error);
}

taut_status path_by_active_sets(const Path *path, Workspace *space) {
    Search search;
    TRY(search_init(path, space, &search));
    for (size_t step = 0; step < path->coefficients.rows; step++) {
        const Strength *now = &path->strengths[step];
        double last_fall = step >= 2 ? now[-2].lasso - now[-1].lasso : 0;
        foretell_gradients(&search, last_fall > 0 ? (now[-1].lasso - now->lasso) / last_fall : 0);
        search.strength = *now;
        if (needs_new_factor(&search))
            change_ridge(&search, now->ridge);
        TRY(optimise(&search, space));
        memcpy(matrix_row(&path->coefficients, step).high, search.coefficients,
               path->coefficients.columns * sizeof(double));
    }
    return TAUT_OK;
}
