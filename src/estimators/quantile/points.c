#include "estimators/quantile/points.h"

#include "kernels/kernels.h"

/* `points` has the room. */
static void copy_points(Points *points, const Points *from, const uint32_t *rows, size_t count) {
    for (size_t j = 0; count && j < points_width(points->shape); j++) {
        double *to = points->numbers + j * points->capacity + points->count;
        const double *column = from->columns[j];
        if (!rows)
            memcpy(to, column, count * sizeof *to);
        for (size_t i = 0; rows && i < count; i++)
            to[i] = column[rows[i]];
    }
    for (size_t e = 0; count && e < points->shape.entry_count; e++) {
        int32_t *to = points->indexes + e * points->capacity + points->count;
        for (size_t i = 0; i < count; i++)
            to[i] = from->slots[e][rows ? rows[i] : i];
    }
    points->count += count;
}

taut_status points_reserve(Points *points, size_t needed, Arena *arena, taut_error *error) {
    if (points->columns && needed <= points->capacity)
        return TAUT_OK;
    if (needed > UINT32_MAX)
        return FAIL_MEMORY(error);
    PointShape shape = points->shape;
    size_t capacity = size_max(needed, 2 * points->capacity);
    /* An odd number of cache lines keeps the columns out of each other's cache sets. */
    capacity = (capacity / WIDEST_LANES + 1) * WIDEST_LANES | WIDEST_LANES;
    Points grown = {
        .shape = shape,
        .columns = NEW_RAW(arena, const double *, points_width(shape)),
        .slots = NEW_RAW(arena, const int32_t *, shape.entry_count),
        .capacity = capacity,
        .numbers = arena_raw(arena, capacity, points_width(shape) * sizeof(double)),
        .indexes = arena_raw(arena, capacity, shape.entry_count * sizeof(int32_t)),
    };
    TRY(arena_check(arena, error));
    for (size_t j = 0; j < points_width(shape); j++)
        grown.columns[j] = grown.numbers + j * capacity;
    for (size_t e = 0; e < shape.entry_count; e++)
        grown.slots[e] = grown.indexes + e * capacity;
    if (points->columns)
        copy_points(&grown, points, NULL, points->count);
    *points = grown;
    return TAUT_OK;
}

taut_status points_append(Points *points, const Points *from, const uint32_t *rows, size_t count,
                          Arena *arena, taut_error *error) {
    TRY(points_reserve(points, points->count + count, arena, error));
    copy_points(points, from, rows, count);
    return TAUT_OK;
}

taut_status points_append_zeros(Points *points, size_t count, Arena *arena, taut_error *error) {
    TRY(points_reserve(points, points->count + count, arena, error));
    for (size_t j = 0; j < points_width(points->shape); j++)
        memset(points->numbers + j * points->capacity + points->count, 0, count * sizeof(double));
    for (size_t e = 0; e < points->shape.entry_count; e++)
        memset(points->indexes + e * points->capacity + points->count, 0, count * sizeof(int32_t));
    points->count += count;
    return TAUT_OK;
}

void points_set_coordinates(const Points *points, size_t to, const Points *from, size_t row) {
    for (size_t j = 0; j < points->shape.dense_count + points->shape.entry_count; j++)
        points->numbers[j * points->capacity + to] = from->columns[j][row];
    for (size_t e = 0; e < points->shape.entry_count; e++)
        points->indexes[e * points->capacity + to] = from->slots[e][row];
}

void points_transfer(Wire *wire, Points *points) {
    WIRE(wire, points->shape);
    size_t count = points->count;
    WIRE(wire, count);
    taut_error ignored;
    if (wire->reading && !wire->failed)
        wire->failed = points_reserve(points, count, wire->arena, &ignored) != TAUT_OK;
    if (wire->failed || count == 0)
        return;
    points->count = count;
    for (size_t j = 0; j < points_width(points->shape); j++)
        wire_bytes(wire, points->numbers + j * points->capacity, count * sizeof(double));
    for (size_t e = 0; e < points->shape.entry_count; e++)
        wire_bytes(wire, points->indexes + e * points->capacity, count * sizeof(int32_t));
}

static const double *entry_values(const Points *points, size_t entry) {
    return points->columns[points->shape.dense_count + entry];
}

void points_apply(const Points *points, const double *coefficients, double *values, double *sizes) {
    if (points->count == 0)
        return;
    kernels()->quantile->apply(dense_panel(points), coefficients, values, sizes);
    points_apply_entries(points, coefficients, values, sizes);
}

void points_apply_entries(const Points *points, const double *coefficients, double *values,
                          double *sizes) {
    for (size_t e = 0; e < points->shape.entry_count; e++) {
        Panel column = {&points->columns[points->shape.dense_count + e], 1, points->count};
        kernels()->quantile->apply_slotted(column, points->slots[e], coefficients, values, sizes);
    }
}

static void project(const Points *points, const double *pulls, bool magnitudes, double *sums) {
    if (points->count == 0)
        return;
    kernels()->quantile->project(dense_panel(points), pulls, magnitudes, sums);
    for (size_t e = 0; e < points->shape.entry_count; e++) {
        const double *entries = entry_values(points, e);
        const int32_t *slots = points->slots[e];
        for (size_t i = 0; i < points->count; i++)
            sums[slots[i]] += pulls[i] * (magnitudes ? fabs(entries[i]) : entries[i]);
    }
}

void points_project(const Points *points, const double *pulls, double *sums) {
    project(points, pulls, false, sums);
}

void points_add_masses(const Points *points, const double *weights, double *sums) {
    project(points, weights, true, sums);
}

void points_add_row(const Points *points, size_t row, double factor, double *sums) {
    for (size_t j = 0; j < points->shape.dense_count; j++)
        sums[j] += factor * points->columns[j][row];
    for (size_t e = 0; e < points->shape.entry_count; e++)
        sums[points->slots[e][row]] += factor * entry_values(points, e)[row];
}

double points_row_value(const Points *points, size_t row, const double *coefficients) {
    double value = 0;
    for (size_t j = 0; j < points->shape.dense_count + points->shape.entry_count; j++)
        value += points->columns[j][row] * coefficients[points_coordinate(points, j, row)];
    return value;
}

Dd points_exact_residual(const Points *points, size_t row, const Dd *coefficients) {
    Dd residual = dd(points_field(points, POINT_TARGET)[row]);
    for (size_t j = 0; j < points->shape.dense_count + points->shape.entry_count; j++)
        residual = dd_add_product(residual, dd(-points->columns[j][row]),
                                  coefficients[points_coordinate(points, j, row)]);
    return residual;
}

/* An entry's slot comes after every dense coordinate. */
static void add_entry_products(const Points *points, size_t row, double weight,
                               const Bordered *sums) {
    size_t shared = shared_count(points->shape);
    for (size_t e = 0; e < points->shape.entry_count; e++) {
        double factor = weight * entry_values(points, e)[row];
        int32_t slot = points->slots[e][row];
        if (factor == 0)
            continue;
        double *line = matrix_row(sums, (size_t)slot).high;
        for (size_t j = 0; j < points->shape.dense_count; j++)
            line[j] += factor * points->columns[j][row];
        for (size_t f = 0; f < points->shape.entry_count; f++)
            if (points->slots[f][row] <= slot)
                line[size_min((size_t)points->slots[f][row], shared)] +=
                    factor * entry_values(points, f)[row];
    }
}

void points_add_products(const Points *points, const uint32_t *rows, const double *weights,
                         size_t count, const ProductRoom *room, const Bordered *sums) {
    size_t dense_count = points->shape.dense_count;
    Matrix dense = matrix_part(sums, 0, 0, dense_count, dense_count);
    double roots[PRODUCT_RUN];
    for (size_t first = 0, length = 0; first < count && !team_is_cancelled(room->team);
         first += length) {
        length = size_min(count - first, PRODUCT_RUN);
        for (size_t i = 0; i < length; i++)
            roots[i] = sqrt(weights[first + i]);
        Matrix scaled = matrix_part(&room->scaled, 0, 0, dense_count, length);
        for (size_t j = 0; j < dense_count; j++) {
            double *to = matrix_row(&scaled, j).high;
            const double *column = points->columns[j];
            for (size_t i = 0; rows && i < length; i++)
                to[i] = roots[i] * column[rows[first + i]];
            for (size_t i = 0; !rows && i < length; i++)
                to[i] = roots[i] * column[first + i];
        }
        matrix_add_cross_as(&dense, &scaled, &scaled,
                            (CrossPlan){.flags = CROSS_LOWER, .team = room->team});
    }
    for (size_t i = 0; points->shape.entry_count && i < count; i++)
        add_entry_products(points, rows ? rows[i] : i, weights[i], sums);
}
