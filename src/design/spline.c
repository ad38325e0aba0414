/* With each boundary knot counted four times, there are DF + 3 cubic B-splines. The first is left
 * out, since the intercept stands for it. Of the rest, the combinations with no second derivative
 * at either boundary are the null space of two constraints. Two Householder reflections turn those
 * constraints onto the first two coordinates, and the other DF coordinates are the basis. The
 * reflections' signs are LINPACK's, so the columns are R's own and not merely of the same span.
 *
 * Between two knots, polynomials are in u, which runs from 0 to 1. Their coefficients are then
 * near 1, whatever the units of x and however close the knots. */
#include "design/spline.h"

#include "base/sizes.h"
#include "formula/grammar.h"

#include <math.h>

enum { ORDER = 4, MOST_B_SPLINES = MOST_DEGREE + 3 };

/* Piece p has p knots at or below it, so the first and the last are the straight ones. */
typedef struct SplinePiece {
    double origin, width;                 /* u is (x - origin) / width */
    double powers[ORDER][MOST_B_SPLINES]; /* the coefficient of u^power in each B-spline */
} SplinePiece;

/* Where the basis starts among a piece's coefficients, once they have been reflected. */
enum { FIRST_COLUMN = 3 };

void spline_free_boundaries(double *knots, size_t df) {
    size_t above = 1;
    while (above < df && knots[above] == knots[0])
        above++;
    for (size_t k = 1; k < above; k++)
        knots[k] += (knots[above] - knots[0]) / 8;
    size_t below = df - 1;
    while (below > 0 && knots[below] == knots[df])
        below--;
    for (size_t k = below + 1; k < df; k++)
        knots[k] -= (knots[df] - knots[below]) / 8;
}

/* In the sequence that repeats the boundaries. */
static double knot_at(const SplineBasis *basis, size_t index) {
    return basis->knots[size_min(size_max(index, ORDER - 1) - (ORDER - 1), basis->df)];
}

/* The recurrence of Cox and de Boor, on polynomials. At each degree B-spline j gives itself a share
 * that rises across its knots, and gives the rest to the one before. */
static void find_b_splines(const SplineBasis *basis, size_t interval, SplinePiece *piece) {
    size_t last = interval + ORDER - 1;
    piece->origin = basis->knots[interval];
    piece->width = basis->knots[interval + 1] - piece->origin;
    piece->powers[0][last] = piece->width > 0;
    for (size_t degree = 1; degree < ORDER && piece->width > 0; degree++) {
        for (size_t j = last + 1 - degree; j <= last; j++) {
            double span = knot_at(basis, j + degree) - knot_at(basis, j);
            double start = (piece->origin - knot_at(basis, j)) / span;
            double rise = piece->width / span;
            double lower = 0;
            for (size_t power = 0; power <= degree; power++) {
                double whole = piece->powers[power][j];
                piece->powers[power][j] = start * whole + rise * lower;
                piece->powers[power][j - 1] += whole - piece->powers[power][j];
                lower = whole;
            }
        }
    }
}

/* Turns `vector` into the Householder vector that reflects it onto its first coordinate. */
static void make_reflector(double *vector, size_t length) {
    double norm = 0;
    for (size_t i = 0; i < length; i++)
        norm = hypot(norm, vector[i]);
    norm = vector[0] < 0 ? -norm : norm;
    for (size_t i = 0; norm != 0 && i < length; i++)
        vector[i] /= norm;
    vector[0] += 1;
}

static void reflect(const double *reflector, double *vector, size_t length) {
    double along = 0;
    for (size_t i = 0; i < length; i++)
        along += reflector[i] * vector[i];
    for (size_t i = 0; i < length; i++)
        vector[i] -= along / reflector[0] * reflector[i];
}

static void remove_end_curvature(const SplineBasis *basis) {
    const SplinePiece *first = &basis->pieces[1];
    const SplinePiece *last = &basis->pieces[basis->df];
    size_t length = basis->df + 2;
    double left[MOST_B_SPLINES] = {0};
    double right[MOST_B_SPLINES] = {0};
    for (size_t j = 0; j < length; j++) {
        left[j] = first->powers[2][j + 1];
        /* Only three curve there. The others' would be rounding, whose sign could flip a column. */
        right[j] = j + 3 < length ? 0 : last->powers[2][j + 1] + 3 * last->powers[3][j + 1];
    }
    make_reflector(left, length);
    reflect(left, right, length);
    make_reflector(right + 1, length - 1);
    for (size_t p = 1; p <= basis->df; p++) {
        for (size_t power = 0; power < ORDER; power++) {
            reflect(left, basis->pieces[p].powers[power] + 1, length);
            reflect(right + 1, basis->pieces[p].powers[power] + 2, length - 1);
        }
    }
}

/* The tangents to a piece at u, which is 0 or 1. */
static void go_straight(const SplinePiece *piece, double u, double origin, SplinePiece *line) {
    line->origin = origin;
    line->width = piece->width;
    for (size_t j = 0; j < MOST_B_SPLINES; j++) {
        double linear = piece->powers[1][j];
        double square = piece->powers[2][j];
        double cube = piece->powers[3][j];
        line->powers[0][j] = piece->powers[0][j] + u * (linear + square + cube);
        line->powers[1][j] = linear + u * (2 * square + 3 * cube);
    }
}

taut_status spline_basis_init(Arena *arena, const double *knots, size_t df, SplineBasis *basis,
                              taut_error *error) {
    SplinePiece *pieces = NEW(arena, SplinePiece, df + 2);
    TRY(arena_check(arena, error));
    *basis = (SplineBasis){df, knots, pieces};
    for (size_t interval = 0; interval < df; interval++)
        find_b_splines(basis, interval, &pieces[interval + 1]);
    remove_end_curvature(basis);
    go_straight(&pieces[1], 0, knots[0], &pieces[0]);
    go_straight(&pieces[df], 1, knots[df], &pieces[df + 1]);
    for (size_t p = 0; p < df + 2; p++)
        pieces[p].width = pieces[p].width > 0 ? pieces[p].width : 1;
    return TAUT_OK;
}

void spline_basis_at(const SplineBasis *basis, const double *x, size_t count, double *out,
                     size_t stride) {
    size_t df = basis->df;
    for (size_t i = 0; i < count; i++) {
        size_t below = 0;
        for (size_t k = 0; k <= df; k++)
            below += basis->knots[k] <= x[i];
        const SplinePiece *piece = &basis->pieces[below];
        const double(*c)[MOST_B_SPLINES] = piece->powers;
        double u = (x[i] - piece->origin) / piece->width;
        for (size_t j = FIRST_COLUMN; j < FIRST_COLUMN + df; j++)
            out[(j - FIRST_COLUMN) * stride + i] =
                c[0][j] + u * (c[1][j] + u * (c[2][j] + u * c[3][j]));
    }
}
