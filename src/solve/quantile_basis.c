#include "solve/quantile_basis.h"

#include "kernels/kernels.h"

/* A sum that is this small beside its terms is taken for 0. Keeping the inverse's true zeros keeps
 * points that an edge does not move out of its line search. */
static const double CANCELLED = 0x1p-42;

static double *inverse_row(const Basis *basis, size_t coordinate) {
    return matrix_row(&basis->inverse, coordinate).high;
}

static void clear(const Basis *basis, double *vector) {
    memset(vector, 0, basis->dimension * sizeof *vector);
}

static void vacate(Basis *basis) {
    basis->vacancies = basis->dimension;
    for (size_t k = 0; k < basis->dimension; k++) {
        basis->members[k] = VACANT;
        clear(basis, inverse_row(basis, k));
        inverse_row(basis, k)[k] = 1;
    }
}

taut_status basis_new(Arena *arena, size_t dimension, const double *masses, Basis *basis,
                      taut_error *error) {
    *basis = (Basis){.dimension = dimension, .masses = masses};
    TRY(matrix_new(arena, dimension, dimension, false, &basis->inverse, error));
    double **vectors[] = {&basis->gradient, &basis->gains, &basis->squares, &basis->edge,
                          &basis->row,      &basis->line,  &basis->sizes};
    for (size_t v = 0; v < COUNT_OF(vectors); v++)
        *vectors[v] = NEW(arena, double, basis->inverse.stride);
    basis->members = NEW(arena, size_t, dimension);
    basis->former = NEW(arena, size_t, dimension);
    basis->lines = NEW(arena, const double *, dimension);
    TRY(arena_check(arena, error));
    vacate(basis);
    return TAUT_OK;
}

void basis_take_edge(Basis *basis, size_t place) {
    for (size_t j = 0; j < basis->dimension; j++)
        basis->edge[j] = inverse_row(basis, j)[place];
}

/* line = row * inverse: `row` as a combination of the members. It spoils `row`. */
static void express_row(Basis *basis) {
    Panel panel = {basis->lines, 0, basis->dimension};
    for (size_t j = 0; j < basis->dimension; j++) {
        basis->lines[panel.width] = inverse_row(basis, j);
        basis->row[panel.width] = basis->row[j];
        panel.width += basis->row[j] != 0;
    }
    kernels()->quantile->apply(panel, basis->row, basis->line, basis->sizes);
}

static void express_point(Basis *basis, const Points *points, size_t row) {
    clear(basis, basis->row);
    points_add_row(points, row, 1, basis->row);
    express_row(basis);
}

static void update_inverse(Basis *basis, const double *factors) {
    RankOneUpdate update = {
        .matrix = basis->inverse.high,
        .size = basis->dimension,
        .stride = basis->inverse.stride,
        .factors = factors,
        .line = basis->line,
        .cancelled = CANCELLED,
        .gradient = basis->gradient,
        .masses = basis->masses,
        .products = basis->gains,
        .squares = basis->squares,
    };
    kernels()->quantile->update(&update);
}

/* With a = the point's `line`, edge k loses a[k] / a[place] times the old edge, and the old edge is
 * divided by a[place]. Zeroing its column first lets one update do both without cancellation. */
static void pivot_on_line(Basis *basis, size_t place, size_t row) {
    double *line = basis->line;
    double scale = 1 / line[place];
    for (size_t k = 0; k < basis->dimension; k++) {
        line[k] = fabs(line[k]) > CANCELLED * basis->sizes[k] ? line[k] * scale : 0;
        inverse_row(basis, k)[place] = 0;
    }
    line[place] = -scale;
    update_inverse(basis, basis->edge);
    basis->vacancies -= basis->members[place] == VACANT;
    basis->members[place] = row;
}

void basis_exchange(Basis *basis, size_t place, const Points *points, size_t row) {
    express_point(basis, points, row);
    pivot_on_line(basis, place, row);
}

void basis_price(Basis *basis) {
    clear(basis, basis->row);
    clear(basis, basis->line);
    update_inverse(basis, basis->row);
}

/* row = the gradient, less what the members' pulls cancel. */
static void find_imbalance(Basis *basis, const Points *points) {
    memcpy(basis->row, basis->gradient, basis->dimension * sizeof *basis->row);
    for (size_t k = 0; k < basis->dimension; k++)
        points_add_row(points, basis->members[k], -basis->gains[k], basis->row);
}

bool basis_balance(Basis *basis, const Points *points) {
    basis_price(basis);
    find_imbalance(basis, points);
    express_row(basis);
    for (size_t k = 0; k < basis->dimension; k++)
        basis->gains[k] += basis->line[k];
    find_imbalance(basis, points);
    for (size_t j = 0; j < basis->dimension; j++)
        if (!(fabs(basis->row[j]) <= 0x1p-42 * basis->masses[j]))
            return false;
    return true;
}

/* The vacant place where the point just expressed has its largest part, or VACANT. */
static size_t best_vacancy(const Basis *basis) {
    size_t best = VACANT;
    double largest = 0;
    for (size_t k = 0; k < basis->dimension; k++) {
        double part = fabs(basis->line[k]);
        if (basis->members[k] == VACANT && part > CANCELLED * basis->sizes[k] &&
            part / sqrt(basis->squares[k]) > largest) {
            largest = part / sqrt(basis->squares[k]);
            best = k;
        }
    }
    return best;
}

void basis_rebuild(Basis *basis, const Points *points) {
    size_t count = 0;
    for (size_t k = 0; k < basis->dimension; k++)
        if (basis->members[k] != VACANT)
            basis->former[count++] = basis->members[k];
    vacate(basis);
    basis_price(basis);
    for (size_t i = 0; i < count; i++) {
        express_point(basis, points, basis->former[i]);
        size_t place = best_vacancy(basis);
        if (place == VACANT)
            continue;
        basis_take_edge(basis, place);
        pivot_on_line(basis, place, basis->former[i]);
    }
}

/* edge = inverse * line: the move that raises the plane by line[k] at member k. */
static void solve_for_line(Basis *basis) {
    for (size_t j = 0; j < basis->dimension; j++)
        basis->lines[j] = inverse_row(basis, j);
    clear(basis, basis->edge);
    Panel rows = {basis->lines, basis->dimension, basis->dimension};
    kernels()->quantile->project(rows, basis->line, false, basis->edge);
}

bool basis_fit_tilt(Basis *basis, const Points *points, double *tilt) {
    const double *jitter = points_field(points, POINT_JITTER);
    clear(basis, tilt);
    bool accurate = true;
    for (int round = 0; round < 2; round++) {
        for (size_t k = 0; k < basis->dimension; k++) {
            size_t member = basis->members[k];
            basis->line[k] = jitter[member] - points_row_value(points, member, tilt);
            accurate &= round == 0 || fabs(basis->line[k]) < 0x1p-26;
        }
        solve_for_line(basis);
        for (size_t j = 0; j < basis->dimension; j++)
            tilt[j] += basis->edge[j];
    }
    return accurate;
}

/* Sets `row` to the member's coordinates, and returns the total size of its residual's terms. */
static double member_size(Basis *basis, const Points *points, size_t place, const Dd *plane) {
    size_t member = basis->members[place];
    clear(basis, basis->row);
    points_add_row(points, member, 1, basis->row);
    double size = fabs(points_field(points, POINT_TARGET)[member]);
    for (size_t j = 0; j < basis->dimension; j++)
        size += fabs(basis->row[j] * plane[j].high);
    return size;
}

/* Refinement takes a coefficient toward 0 without ever reaching it. One that moves no member by
 * more than rounding error, or by more than `floor`, is 0. */
static void clear_negligible(Basis *basis, const Points *points, double floor, Dd *plane) {
    double *matters = basis->edge;
    clear(basis, matters);
    for (size_t k = 0; k < basis->dimension; k++) {
        double noise = 0x1p-51 * member_size(basis, points, k, plane) + floor;
        for (size_t j = 0; j < basis->dimension; j++)
            matters[j] += fabs(basis->row[j] * plane[j].high) > noise;
    }
    for (size_t j = 0; j < basis->dimension; j++)
        if (matters[j] == 0)
            plane[j] = dd(0);
}

/* Returns the largest miss that it corrected. */
static double refine_plane(Basis *basis, const Points *points, const double *kept, Dd *plane) {
    double largest = 0;
    for (size_t k = 0; k < basis->dimension; k++) {
        Dd residual = points_exact_residual(points, basis->members[k], plane);
        basis->line[k] = dd_subtract(residual, dd(kept[k])).high;
        largest = fmax(largest, fabs(basis->line[k]));
    }
    solve_for_line(basis);
    for (size_t j = 0; j < basis->dimension; j++)
        plane[j] = dd_add(plane[j], dd(basis->edge[j]));
    return largest;
}

void basis_fit_plane(Basis *basis, const Points *points, const bool *settled, TiltedPlane *plane) {
    enum { MOST_REFINEMENTS = 8 };
    double *kept = basis->sizes;
    size_t settled_count = 0;
    for (size_t k = 0; k < basis->dimension; k++) {
        settled_count += settled[k];
        kept[k] = 0;
        if (settled[k])
            kept[k] = points_exact_residual(points, basis->members[k], plane->exact).high;
    }
    if (settled_count == basis->dimension)
        return;
    double first = refine_plane(basis, points, kept, plane->exact);
    double miss = first;
    for (int round = 0; round < MOST_REFINEMENTS && miss > 0x1p-64 * first; round++)
        miss = refine_plane(basis, points, kept, plane->exact);
    clear_negligible(basis, points, 0x1p-84 * first, plane->exact);
    for (size_t j = 0; j < basis->dimension; j++)
        plane->coefficients[j] = plane->exact[j].high;
    plane->is_vertex = true;
}
