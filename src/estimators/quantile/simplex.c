/* The method is Barrodale and Roberts's (1973, "An improved algorithm for discrete l1 linear
 * approximation"), in revised form, with q the quantile. A vertex is optimal if each member of its
 * basis can balance the other points with a pull between weight * (q - 1) and weight * q. If one
 * cannot, the plane leaves it along its edge. The loss falls at a rate equal to the excess, and
 * each point that the plane crosses takes weight * |change| off that rate. The point that uses up
 * the last of it, a weighted median, takes the free place.
 *
 * Most eliminated levels have one member only, whose edge moves no point of another level. Such
 * pivots cost so little that all of them are made before each of the others. */
#include "estimators/quantile/simplex.h"

#include "kernels/kernels.h"

#include <float.h>

typedef struct {
    size_t place;     /* VACANT if there is no move to make */
    double direction; /* 1 to raise the plane at that place, -1 to lower it */
    double descent;   /* the rate at which the loss falls; at most 0 along a level edge */
} Move;

/* That of a move which is made for the preference alone. */
static const double LEVEL_DESCENT = DBL_MIN;

static double pull_on_side(const Simplex *simplex, size_t row, double side) {
    double weight = points_field(simplex->points, POINT_WEIGHT)[row];
    return side == 0 ? 0 : weight * (simplex->quantile - (side < 0));
}

static void set_side(Simplex *simplex, size_t row, double side) {
    double change =
        pull_on_side(simplex, row, side) - pull_on_side(simplex, row, simplex->sides[row]);
    points_add_row(simplex->points, row, change, simplex->basis->gradient);
    simplex->sides[row] = side;
}

static void find_sides(Simplex *simplex) {
    Basis *basis = simplex->basis;
    for (size_t i = 0; i < simplex->points->count; i++)
        simplex->sides[i] = simplex->residuals[i] > 0 ? 1 : -1;
    for (size_t k = 0; k < basis->dimension; k++) {
        if (basis->members[k] != VACANT) {
            simplex->sides[basis->members[k]] = 0;
            simplex->residuals[basis->members[k]] = 0;
        }
    }
    for (size_t i = 0; i < simplex->points->count; i++)
        simplex->changes[i] = pull_on_side(simplex, i, simplex->sides[i]);
    points_project(simplex->points, simplex->changes, basis->gradient);
    basis_price(basis);
}

/* By how much the member at `place` fails to balance the rest; negative if it is best left there. A
 * vacant place is filled even if that gains nothing. */
static inline double excess_at(const Simplex *simplex, size_t place, double *allowance) {
    const Basis *basis = simplex->basis;
    bool vacant = basis->members[place] == VACANT;
    double weight = vacant ? 0 : points_field(simplex->points, POINT_WEIGHT)[basis->members[place]];
    double excess = simplex_excess(basis->gains[place], weight, simplex->quantile);
    if (excess < 0)
        return excess;
    double tolerance = basis_tolerance(basis, place, weight);
    /* Stopping a hair early is harmless, but missing the last point would look like a ray. */
    *allowance = 0x1p-30 * excess + (vacant ? 0x1p16 * tolerance : tolerance / 2);
    return vacant || excess > tolerance ? excess : -1;
}

static Move move_at(const Simplex *simplex, size_t place, double descent) {
    return (Move){place, simplex->basis->gains[place] > 0 ? 1 : -1, descent};
}

/* The loss is level along the edge of a member whose pull is at one of its bounds. */
static bool is_level(const Simplex *simplex, size_t place) {
    const Basis *basis = simplex->basis;
    if (!simplex->preference || basis->members[place] == VACANT)
        return false;
    double weight = points_field(simplex->points, POINT_WEIGHT)[basis->members[place]];
    double excess = simplex_excess(basis->gains[place], weight, simplex->quantile);
    return excess > -basis_tolerance(basis, place, weight) / 2;
}

/* The level edge along which the preference rises most steeply. A move along one ends
 * at the first point that it meets. */
static Move choose_level_move(const Simplex *simplex) {
    Basis *basis = simplex->basis;
    Move move = {.place = VACANT};
    const double *rises = NULL;
    double steepest = 0;
    for (size_t k = 0; k < basis->dimension; k++) {
        if (!is_level(simplex, k))
            continue;
        rises = rises ? rises : basis_rates(basis, simplex->preference);
        Move level = move_at(simplex, k, LEVEL_DESCENT);
        double slope = level.direction * rises[k] / sqrt(basis->squares[k]);
        if (slope > steepest) {
            steepest = slope;
            move = level;
        }
    }
    return move;
}

bool simplex_prefers_another(Simplex *simplex) {
    return choose_level_move(simplex).place != VACANT;
}

/* The steepest edge. Vacant places come first. */
static Move choose_move(const Simplex *simplex) {
    const Basis *basis = simplex->basis;
    Move move = {.place = VACANT};
    double steepest = -1;
    for (size_t k = 0; k < basis->dimension; k++) {
        if (basis->vacancies && basis->members[k] != VACANT)
            continue;
        if (basis_is_lone_level(basis, k))
            continue;
        double allowance = 0;
        double excess = excess_at(simplex, k, &allowance);
        if (excess >= 0 && excess * excess > steepest * basis->squares[k]) {
            steepest = excess * excess / basis->squares[k];
            move = move_at(simplex, k, excess - allowance);
        }
    }
    return move;
}

/* Lists the points that the plane moves toward, keyed by the step at which it meets each. */
static size_t list_crossings(Simplex *simplex, RowList moved, double direction) {
    const double *weights = points_field(simplex->points, POINT_WEIGHT);
    size_t count = 0;
    for (size_t m = 0; m < moved.count; m++) {
        size_t i = moved.rows ? moved.rows[m] : m;
        simplex->crossings[count].row = i;
        count += direction * simplex->sides[i] * simplex->changes[i] >
                 SIMPLEX_UNMOVED * simplex->sizes[i];
    }
    for (size_t c = 0; c < count; c++) {
        size_t i = simplex->crossings[c].row;
        simplex->crossings[c].key = direction * simplex->residuals[i] / simplex->changes[i];
        simplex->crossings[c].weight = weights[i] * fabs(simplex->changes[i]);
    }
    return count;
}

/* Where a line search ends. */
typedef struct {
    size_t entering; /* VACANT if no point stops the plane */
    double step;     /* along the edge; without a stop, its direction */
} Stop;

/* Finds the bottom of the line whose `changes` are set, if it is among these points, and sets the
 * sides that hold there. */
static Stop search_line(Simplex *simplex, RowList moved, Move move) {
    simplex->preferring = move.descent == LEVEL_DESCENT;
    size_t count = list_crossings(simplex, moved, move.direction);
    if (count == 0 && move.descent <= 0) {
        move.direction = -move.direction;
        count = list_crossings(simplex, moved, move.direction);
    }
    size_t last = rank_by_weight(simplex->crossings, count, move.descent);
    if (last == count)
        return (Stop){VACANT, move.direction};

    Stop stop = {simplex->crossings[last].row,
                 move.direction * fmax(simplex->crossings[last].key, 0)};
    for (size_t c = 0; c < last; c++) {
        size_t row = simplex->crossings[c].row;
        set_side(simplex, row, -simplex->sides[row]);
    }
    size_t leaving = simplex->basis->members[move.place];
    if (leaving != VACANT)
        set_side(simplex, leaving, -move.direction);
    set_side(simplex, stop.entering, 0);
    simplex->residuals[stop.entering] = 0;
    simplex->pivots++;
    return stop;
}

/* Most steps pass only a few points. */
static RowList list_nearest(Simplex *simplex, double direction) {
    size_t count = simplex->points->count;
    Approach approach = {simplex->residuals, simplex->sides, simplex->changes,
                         simplex->sizes,     count,          direction,
                         SIMPLEX_UNMOVED};
    double bound = kernels()->quantile->approach(&approach, simplex->steps);
    return (RowList){simplex->nearest,
                     kernels()->quantile->within(simplex->steps, count, bound, simplex->nearest)};
}

static void move_point(Simplex *simplex, size_t row, double step) {
    simplex->residuals[row] -= step * simplex->changes[row] * fabs(simplex->sides[row]);
}

/* These return false if no point stops the plane. */
static bool pivot(Simplex *simplex, Move move) {
    Basis *basis = simplex->basis;
    if (move.place >= basis->shared)
        move.place = basis_demote_key(basis, move.place - basis->shared);
    simplex->patience -= (double)simplex->points->count;
    basis_take_edge(basis, move.place);
    points_apply(simplex->points, basis->edge, simplex->changes, simplex->sizes);
    Stop stop = search_line(simplex, list_nearest(simplex, move.direction), move);
    if (stop.entering == VACANT)
        stop = search_line(simplex, (RowList){NULL, simplex->points->count}, move);
    if (stop.entering == VACANT) {
        for (size_t j = 0; j < basis->dimension; j++)
            basis->edge[j] *= stop.step;
        return false;
    }
    for (size_t i = 0; i < simplex->points->count; i++)
        move_point(simplex, i, stop.step);
    for (size_t j = 0; j < basis->dimension; j++)
        simplex->travel[j] += stop.step * basis->edge[j];
    basis_exchange(basis, move.place, stop.entering);
    return true;
}

static bool pivot_level(Simplex *simplex, size_t level, Move move) {
    Basis *basis = simplex->basis;
    RowList moved = level_rows(&simplex->levels, level);
    for (size_t m = 0; m < moved.count; m++)
        simplex->changes[moved.rows[m]] = simplex->sizes[moved.rows[m]] = 1;
    Stop stop = search_line(simplex, moved, move);
    if (stop.entering == VACANT) {
        memset(basis->edge, 0, basis->dimension * sizeof *basis->edge);
        basis->edge[move.place] = stop.step;
        return false;
    }
    for (size_t m = 0; m < moved.count; m++)
        move_point(simplex, moved.rows[m], stop.step);
    simplex->travel[move.place] += stop.step;
    basis_set_key(basis, level, stop.entering);
    return true;
}

static bool pivot_lone_levels(Simplex *simplex) {
    Basis *basis = simplex->basis;
    size_t pivots = simplex->pivots;
    for (size_t place = basis->shared; place < basis->dimension; place++) {
        if (!basis_is_lone_level(basis, place))
            continue;
        double allowance = 0;
        double excess = excess_at(simplex, place, &allowance);
        Move move = move_at(simplex, place, excess >= 0 ? excess - allowance : LEVEL_DESCENT);
        bool worth_making = excess >= 0 || (simplex->polishing && is_level(simplex, place) &&
                                            move.direction * simplex->preference[place] > 0);
        if (worth_making && !pivot_level(simplex, place - basis->shared, move))
            return false;
    }
    if (simplex->pivots > pivots)
        basis_reprice(basis);
    return true;
}

bool simplex_run(Simplex *simplex) {
    Basis *basis = simplex->basis;
    level_index_fill(&simplex->levels, simplex->points);
    find_sides(simplex);
    simplex->polishing = false;
    for (size_t left = 30 * basis->dimension + 100; left > 0 && simplex->patience > 0; left--) {
        if (!pivot_lone_levels(simplex))
            return false;
        Move move = choose_move(simplex);
        simplex->polishing = move.place == VACANT;
        if (simplex->polishing)
            move = choose_level_move(simplex);
        if (move.place == VACANT || !solver_may_go_on(simplex->team))
            break;
        if (!basis_is_lone_level(basis, move.place) && !pivot(simplex, move))
            return false;
    }
    return true;
}
