#include "estimators/quantile/vertex.h"

bool vertex_fit_tilt(Basis *basis, double *tilt) {
    const double *jitter = points_field(basis->points, POINT_JITTER);
    double *misses = basis->line;
    memset(tilt, 0, basis->dimension * sizeof *tilt);
    bool accurate = true;
    for (int round = 0; round < 2; round++) {
        for (size_t k = 0; k < basis->dimension; k++) {
            size_t member = basis->members[k];
            misses[k] = jitter[member] - points_row_value(basis->points, member, tilt);
            accurate &= round == 0 || fabs(misses[k]) < 0x1p-26;
        }
        basis_solve(basis, misses, basis->edge);
        for (size_t j = 0; j < basis->dimension; j++)
            tilt[j] += basis->edge[j];
    }
    return accurate;
}

static double term_size(const Points *points, size_t column, size_t row, const Dd *plane) {
    return fabs(points->columns[column][row] * plane[points_coordinate(points, column, row)].high);
}

/* Refinement takes a coefficient toward 0 without ever reaching it. One that moves no member by
 * more than rounding error, or by more than `floor`, is 0. */
static void clear_negligible(Basis *basis, double floor, Dd *plane) {
    const Points *points = basis->points;
    size_t terms = points->shape.dense_count + points->shape.entry_count;
    double *matters = basis->edge;
    memset(matters, 0, basis->dimension * sizeof *matters);
    for (size_t k = 0; k < basis->dimension; k++) {
        size_t member = basis->members[k];
        double size = fabs(points_field(points, POINT_TARGET)[member]);
        for (size_t t = 0; t < terms; t++)
            size += term_size(points, t, member, plane);
        for (size_t t = 0; t < terms; t++)
            matters[points_coordinate(points, t, member)] +=
                term_size(points, t, member, plane) > 0x1p-51 * size + floor;
    }
    for (size_t j = 0; j < basis->dimension; j++)
        if (matters[j] == 0)
            plane[j] = dd(0);
}

/* Returns the largest miss that it corrected. */
static double refine_plane(Basis *basis, const double *kept, Dd *plane) {
    double *misses = basis->line;
    double largest = 0;
    for (size_t k = 0; k < basis->dimension; k++) {
        Dd residual = points_exact_residual(basis->points, basis->members[k], plane);
        misses[k] = dd_subtract(residual, dd(kept[k])).high;
        largest = fmax(largest, fabs(misses[k]));
    }
    basis_solve(basis, misses, basis->edge);
    for (size_t j = 0; j < basis->dimension; j++)
        plane[j] = dd_add(plane[j], dd(basis->edge[j]));
    return largest;
}

void vertex_fit_plane(Basis *basis, const bool *settled, TiltedPlane *plane) {
    enum { MOST_REFINEMENTS = 8 };
    double *kept = basis->sizes;
    if (!memchr(settled, false, basis->dimension))
        return;
    for (size_t k = 0; k < basis->dimension; k++)
        kept[k] = settled[k]
                      ? points_exact_residual(basis->points, basis->members[k], plane->exact).high
                      : 0;
    double first = refine_plane(basis, kept, plane->exact);
    double miss = first;
    for (int round = 0; round < MOST_REFINEMENTS && miss > 0x1p-64 * first; round++)
        miss = refine_plane(basis, kept, plane->exact);
    clear_negligible(basis, 0x1p-84 * first, plane->exact);
    for (size_t j = 0; j < basis->dimension; j++)
        plane->coefficients[j] = plane->exact[j].high;
    plane->is_vertex = true;
}
