#include "estimators/quantile/basis.h"

#include "kernels/kernels.h"

/* A sum that is this small beside its terms is taken for 0. Keeping the inverse's true zeros keeps
 * points that an edge does not move out of its line search. */
static const double CANCELLED = 0x1p-42;

static double unless_cancelled(double sum, double size) {
    return fabs(sum) > CANCELLED * size ? sum : 0;
}

static double *inverse_row(const Basis *basis, size_t coordinate) {
    return matrix_row(&basis->inverse, coordinate).high;
}

static void clear(double *vector, size_t length) {
    memset(vector, 0, length * sizeof *vector);
}

static size_t level_at(const Basis *basis, size_t place) {
    size_t member = basis->members[place];
    return member == VACANT ? NO_LEVEL : points_level(basis->points, member);
}

static void vacate_shared_places(Basis *basis) {
    for (size_t k = 0; k < basis->shared; k++) {
        basis->vacancies += basis->members[k] != VACANT;
        basis->members[k] = VACANT;
        clear(inverse_row(basis, k), basis->shared);
        inverse_row(basis, k)[k] = 1;
    }
}

taut_status basis_new(Arena *arena, const Points *points, const double *masses, Basis *basis,
                      taut_error *error) {
    PointShape shape = points->shape;
    size_t shared = shared_count(shape);
    *basis = (Basis){
        .points = points,
        .dimension = shape.dimension,
        .shared = shared,
        .members = NEW_RAW(arena, size_t, shape.dimension),
        .vacancies = shape.dimension,
        .keys.shape = {shared, shape.dense_count, shape.entry_count - (shape.level_count > 0), 0},
        .companions = NEW_RAW(arena, size_t, shape.level_count),
        .masses = masses,
        .lines = NEW_RAW(arena, const double *, shared),
        .former = NEW_RAW(arena, size_t, shared),
    };
    TRY(matrix_new(arena, shared, shared, false, &basis->inverse, error));
    TRY(points_append_zeros(&basis->keys, shape.level_count, arena, error));
    double **vectors[] = {
        &basis->gradient, &basis->gains, &basis->squares,         &basis->edge,         &basis->row,
        &basis->line,     &basis->sizes, &basis->shared_gradient, &basis->shared_masses};
    for (size_t v = 0; v < COUNT_OF(vectors); v++)
        *vectors[v] = NEW(arena, double, size_max(shape.dimension, basis->inverse.stride));
    TRY(arena_check(arena, error));
    for (size_t k = 0; k < shape.dimension; k++)
        basis->members[k] = VACANT;
    vacate_shared_places(basis);
    return TAUT_OK;
}

/* ---- Between all coordinates and the shared ones -------------------------------------------- */

/* What is left of a sum of pull * x in the shared coordinates, once the keys cancel its levels. */
static void reduce(const Basis *basis, const double *sum, double *rest) {
    clear(rest, basis->shared);
    points_project(&basis->keys, sum + basis->shared, rest);
    for (size_t j = 0; j < basis->shared; j++)
        rest[j] = sum[j] - rest[j];
}

/* Given the shared places' parts in such a sum, each key's is what its companions leave. */
static void add_key_parts(const Basis *basis, const double *sum, double *parts) {
    memcpy(parts + basis->shared, sum + basis->shared, basis->keys.count * sizeof *parts);
    for (size_t k = 0; k < basis->shared; k++)
        if (level_at(basis, k) != NO_LEVEL)
            parts[basis->shared + level_at(basis, k)] -= parts[k];
}

void basis_take_edge(Basis *basis, size_t place) {
    for (size_t j = 0; j < basis->shared; j++)
        basis->edge[j] = inverse_row(basis, j)[place];
    double *effects = basis->edge + basis->shared;
    points_apply(&basis->keys, basis->edge, effects, basis->sizes);
    for (size_t level = 0; level < basis->keys.count; level++)
        effects[level] = unless_cancelled(-effects[level], basis->sizes[level]);
}

void basis_solve(Basis *basis, double *rises, double *move) {
    size_t shared = basis->shared;
    for (size_t k = 0; k < shared; k++) {
        rises[k] -= level_at(basis, k) == NO_LEVEL ? 0 : rises[shared + level_at(basis, k)];
        basis->lines[k] = inverse_row(basis, k);
    }
    clear(move, shared);
    kernels()->quantile->project((Panel){basis->lines, shared, shared}, rises, false, move);
    points_apply(&basis->keys, move, move + shared, NULL);
    for (size_t j = shared; j < basis->dimension; j++)
        move[j] = rises[j] - move[j];
}

/* line = row * inverse: a reduced `row` as a combination of the members. It spoils `row`. */
static void express(Basis *basis, double *row) {
    Panel panel = {basis->lines, 0, basis->shared};
    for (size_t j = 0; j < basis->shared; j++) {
        basis->lines[panel.width] = inverse_row(basis, j);
        row[panel.width] = row[j];
        panel.width += row[j] != 0;
    }
    kernels()->quantile->apply(panel, row, basis->line, basis->sizes);
}

/* That is the vector as a combination of all the members. */
const double *basis_rates(Basis *basis, const double *vector) {
    reduce(basis, vector, basis->shared_gradient);
    express(basis, basis->shared_gradient);
    add_key_parts(basis, vector, basis->line);
    return basis->line;
}

static void express_point(Basis *basis, size_t row) {
    clear(basis->row, basis->dimension);
    points_add_row(basis->points, row, 1, basis->row);
    size_t level = points_level(basis->points, row);
    if (level != NO_LEVEL)
        points_add_row(&basis->keys, level, -1, basis->row);
    express(basis, basis->row);
}

/* ---- Changing the basis --------------------------------------------------------------------- */

static void price_keys(Basis *basis) {
    add_key_parts(basis, basis->gradient, basis->gains);
    double *lengths = basis->squares + basis->shared;
    for (size_t level = 0; level < basis->keys.count; level++) {
        lengths[level] = basis->masses[basis->shared + level];
        basis->companions[level] = VACANT;
    }
    for (size_t k = 0; k < basis->shared; k++) {
        if (level_at(basis, k) != NO_LEVEL) {
            lengths[level_at(basis, k)] += sqrt(basis->squares[k]);
            basis->companions[level_at(basis, k)] = k;
        }
    }
    for (size_t level = 0; level < basis->keys.count; level++)
        lengths[level] *= lengths[level];
}

/* Row j of the inverse is to lose factors[j] * line. */
static RankOneUpdate plan_update(Basis *basis, const double *factors) {
    clear(basis->line + basis->shared, basis->inverse.stride - basis->shared);
    return (RankOneUpdate){
        .matrix = basis->inverse.high,
        .size = basis->shared,
        .stride = basis->inverse.stride,
        .factors = factors,
        .line = basis->line,
        .cancelled = CANCELLED,
        .gradient = basis->shared_gradient,
        .masses = basis->shared_masses,
    };
}

/* The same loop prices the new edges. */
static void update_and_price(Basis *basis, const double *factors) {
    RankOneUpdate update = plan_update(basis, factors);
    update.products = basis->gains;
    update.squares = basis->squares;
    reduce(basis, basis->gradient, basis->shared_gradient);
    memcpy(basis->shared_masses, basis->masses, basis->shared * sizeof(double));
    points_add_masses(&basis->keys, basis->masses + basis->shared, basis->shared_masses);
    kernels()->quantile->update(&update);
    price_keys(basis);
}

void basis_price(Basis *basis) {
    clear(basis->line, basis->shared);
    update_and_price(basis, basis->line);
}

void basis_reprice(Basis *basis) {
    memcpy(basis->gains, basis_rates(basis, basis->gradient),
           basis->dimension * sizeof *basis->gains);
}

static void seat(Basis *basis, size_t place, size_t row) {
    basis->vacancies -= basis->members[place] == VACANT;
    basis->members[place] = row;
}

/* With a = the point's `line`, edge k loses a[k] / a[place] times the old edge, and the old edge is
 * divided by a[place]. Zeroing its column first lets one update do both without cancellation. */
static void prepare_pivot(Basis *basis, size_t place, size_t row) {
    double *line = basis->line;
    double scale = 1 / line[place];
    for (size_t k = 0; k < basis->shared; k++) {
        line[k] = scale * unless_cancelled(line[k], basis->sizes[k]);
        inverse_row(basis, k)[place] = 0;
    }
    line[place] = -scale;
    seat(basis, place, row);
}

void basis_exchange(Basis *basis, size_t place, size_t row) {
    express_point(basis, row);
    prepare_pivot(basis, place, row);
    update_and_price(basis, basis->edge);
}

void basis_set_key(Basis *basis, size_t level, size_t row) {
    seat(basis, basis->shared + level, row);
    points_set_coordinates(&basis->keys, level, basis->points, row);
}

/* The key's edge raises its level, and so must lower each companion by as much. */
size_t basis_demote_key(Basis *basis, size_t level) {
    size_t place = basis->companions[level];
    size_t count = 0;
    for (size_t k = 0; k < basis->shared; k++)
        if (level_at(basis, k) == level)
            basis->former[count++] = k;
    for (size_t j = 0; j < basis->shared; j++) {
        double *row = inverse_row(basis, j);
        double sum = 0;
        double size = 0;
        for (size_t c = 0; c < count; c++) {
            sum += row[basis->former[c]];
            size += fabs(row[basis->former[c]]);
        }
        row[place] = unless_cancelled(-sum, size);
    }
    size_t key = basis->members[basis->shared + level];
    basis_set_key(basis, level, basis->members[place]);
    basis->members[place] = key;
    return place;
}

/* Seats a point at the vacant shared place where it has its largest part, if any part is above
 * `least` of its terms. That is a step of Gauss-Jordan elimination with partial pivoting. */
static void seat_at_best_vacancy(Basis *basis, size_t row, double least) {
    express_point(basis, row);
    size_t best = VACANT;
    double largest = 0;
    for (size_t k = 0; k < basis->shared; k++) {
        double part = fabs(basis->line[k]);
        if (basis->members[k] == VACANT && part > least * basis->sizes[k] &&
            part > largest * basis->masses[k]) {
            largest = part / basis->masses[k];
            best = k;
        }
    }
    if (best == VACANT)
        return;
    for (size_t j = 0; j < basis->shared; j++)
        basis->edge[j] = inverse_row(basis, j)[best];
    prepare_pivot(basis, best, row);
    RankOneUpdate update = plan_update(basis, basis->edge);
    kernels()->quantile->update(&update);
}

void basis_seat_points(Basis *basis, const uint32_t *rows, size_t count, Team *team) {
    for (size_t i = 0; i < count; i++) {
        size_t level = points_level(basis->points, rows[i]);
        if (level != NO_LEVEL && basis->members[basis->shared + level] == VACANT)
            basis_set_key(basis, level, rows[i]);
        else if (solver_may_go_on(team))
            seat_at_best_vacancy(basis, rows[i], 0x1p-26);
    }
}

void basis_rebuild(Basis *basis, Team *team) {
    size_t count = 0;
    for (size_t k = 0; k < basis->shared; k++)
        if (basis->members[k] != VACANT)
            basis->former[count++] = basis->members[k];
    vacate_shared_places(basis);
    for (size_t i = 0; i < count && solver_may_go_on(team); i++)
        seat_at_best_vacancy(basis, basis->former[i], CANCELLED);
}

/* ---- The test of balance -------------------------------------------------------------------- */

/* row = the gradient, less what the members' pulls cancel. */
static void find_imbalance(Basis *basis) {
    memcpy(basis->row, basis->gradient, basis->dimension * sizeof *basis->row);
    for (size_t k = 0; k < basis->dimension; k++)
        points_add_row(basis->points, basis->members[k], -basis->gains[k], basis->row);
}

bool basis_balance(Basis *basis) {
    basis_price(basis);
    find_imbalance(basis);
    const double *corrections = basis_rates(basis, basis->row);
    for (size_t k = 0; k < basis->dimension; k++)
        basis->gains[k] += corrections[k];
    find_imbalance(basis);
    for (size_t j = 0; j < basis->dimension; j++)
        if (!(fabs(basis->row[j]) <= 0x1p-42 * basis->masses[j]))
            return false;
    return true;
}
