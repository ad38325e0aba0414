/* The method is Barrodale and Roberts's, in revised form. A vertex is optimal if each member of its
 * basis can balance the other points with a pull between weight * (q - 1) and weight * q. If one
 * cannot, the plane leaves it along its edge. The loss falls at a rate equal to the excess, and
 * each point that the plane crosses takes weight * |change| off that rate. The point that uses up
 * the last of it, a weighted median, takes the free place. */
#include "solve/quantile_simplex.h"

typedef struct {
    size_t place;     /* VACANT if there is no move to make */
    double direction; /* 1 to raise the plane at that place, -1 to lower it */
    double descent;   /* the rate at which the loss falls; at most 0 along a level edge */
} Move;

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

/* The steepest edge. Vacant places come first, and are filled even if that gains nothing. */
static Move choose_move(const Simplex *simplex) {
    const Basis *basis = simplex->basis;
    const double *weights = points_field(simplex->points, POINT_WEIGHT);
    Move move = {.place = VACANT};
    double steepest = -1;
    for (size_t k = 0; k < basis->dimension; k++) {
        bool vacant = basis->members[k] == VACANT;
        if (basis->vacancies && !vacant)
            continue;
        double weight = vacant ? 0 : weights[basis->members[k]];
        double excess = simplex_excess(basis->gains[k], weight, simplex->quantile);
        if (excess < 0 || excess * excess <= steepest * basis->squares[k])
            continue;
        double tolerance = basis_tolerance(basis, k, weight);
        if (!vacant && excess <= tolerance)
            continue;
        steepest = excess * excess / basis->squares[k];
        /* Stopping a hair early is harmless, but missing the last point would look like a ray. */
        double allowance = vacant ? 0x1p16 * tolerance : tolerance / 2;
        move = (Move){k, basis->gains[k] > 0 ? 1 : -1, (1 - 0x1p-30) * excess - allowance};
    }
    return move;
}

/* Lists the points that the plane moves toward, keyed by the step at which it meets each. */
static size_t list_crossings(Simplex *simplex, double direction) {
    const double *weights = points_field(simplex->points, POINT_WEIGHT);
    size_t count = 0;
    for (size_t i = 0; i < simplex->points->count; i++) {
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

/* Steps to crossing `last`, passing those before it. */
static void step_to(Simplex *simplex, Move move, size_t last) {
    Basis *basis = simplex->basis;
    size_t entering = simplex->crossings[last].row;
    size_t leaving = basis->members[move.place];
    double step = move.direction * fmax(simplex->crossings[last].key, 0);
    for (size_t i = 0; i < simplex->points->count; i++)
        simplex->residuals[i] -= step * simplex->changes[i] * fabs(simplex->sides[i]);
    for (size_t j = 0; j < basis->dimension; j++)
        simplex->travel[j] += step * basis->edge[j];

    for (size_t c = 0; c < last; c++) {
        size_t row = simplex->crossings[c].row;
        set_side(simplex, row, -simplex->sides[row]);
    }
    if (leaving != VACANT) {
        set_side(simplex, leaving, -move.direction);
        simplex->residuals[leaving] = -step;
    }
    set_side(simplex, entering, 0);
    simplex->residuals[entering] = 0;
    basis_exchange(basis, move.place, simplex->points, entering);
    simplex->pivots++;
}

/* Returns false if no point stops the plane. */
static bool pivot(Simplex *simplex, Move move) {
    Basis *basis = simplex->basis;
    basis_take_edge(basis, move.place);
    points_apply(simplex->points, basis->edge, simplex->changes, simplex->sizes);
    size_t count = list_crossings(simplex, move.direction);
    if (count == 0 && move.descent <= 0) {
        move.direction = -move.direction;
        count = list_crossings(simplex, move.direction);
    }
    size_t last = rank_by_weight(simplex->crossings, count, move.descent);
    if (last < count) {
        step_to(simplex, move, last);
        return true;
    }
    for (size_t j = 0; j < basis->dimension; j++)
        basis->edge[j] *= move.direction;
    return false;
}

bool simplex_run(Simplex *simplex) {
    find_sides(simplex);
    for (size_t left = 30 * simplex->basis->dimension + 100; left > 0; left--) {
        Move move = choose_move(simplex);
        if (move.place == VACANT)
            break;
        if (!pivot(simplex, move))
            return false;
    }
    return true;
}
