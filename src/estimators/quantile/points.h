/* Rows of a model matrix held in memory, by columns, for the quantile solver.
 *
 * A point has `dense_count` leading coordinates and `entry_count` (slot, value) pairs for the rest,
 * so a factor with hundreds of levels costs one pair. An absent entry has the value 0.
 *
 * One factor's levels may be eliminated: they are the last coordinates, and the last entry has the
 * value 1 for one of them, or is absent. The solver's work is linear in their number, and cubic in
 * that of the other coordinates, which are called shared. */
#pragma once

#include "estimators/quantile/bordered.h"
#include "kernels/quantile.h"

typedef struct {
    size_t dimension;
    size_t dense_count;
    size_t entry_count;
    size_t level_count; /* eliminated */
} PointShape;

static inline size_t shared_count(PointShape shape) {
    return shape.dimension - shape.level_count;
}

typedef enum {
    POINT_TARGET,
    POINT_WEIGHT,   /* positive */
    POINT_LEVERAGE, /* positive; only a guide to the search, so a rough figure will do */
    POINT_JITTER,   /* a random number in [-1, 1] that breaks ties */

    /* A sample's record of how the point was drawn. The solver ignores these. */
    POINT_PULL,
    POINT_PRIORITY,
    POINT_LOT,
    POINT_FIELDS,
} PointField;

typedef struct {
    PointShape shape;
    size_t count;
    const double **columns; /* dense coordinates, then entries' values, then fields */
    const int32_t **slots;  /* for each entry */

    /* Points that are only a view of someone else's columns have no capacity. */
    size_t capacity;
    double *numbers;
    int32_t *indexes;
} Points;

static inline size_t points_width(PointShape shape) {
    return shape.dense_count + shape.entry_count + POINT_FIELDS;
}

static inline size_t point_bytes(PointShape shape) {
    return points_width(shape) * sizeof(double) + shape.entry_count * sizeof(int32_t);
}

static inline size_t points_field_index(PointShape shape, PointField field) {
    return shape.dense_count + shape.entry_count + field;
}

static inline const double *points_field(const Points *points, PointField field) {
    return points->columns[points_field_index(points->shape, field)];
}

static inline double *points_edit(const Points *points, PointField field) {
    return points->numbers + points_field_index(points->shape, field) * points->capacity;
}

/* The coordinate that a point's value in one of the columns belongs to. */
static inline size_t points_coordinate(const Points *points, size_t column, size_t row) {
    size_t dense_count = points->shape.dense_count;
    return column < dense_count ? column : (size_t)points->slots[column - dense_count][row];
}

#define NO_LEVEL SIZE_MAX

/* A point's eliminated level, counted from 0. */
static inline size_t points_level(const Points *points, size_t row) {
    PointShape shape = points->shape;
    size_t last = shape.dense_count + shape.entry_count - 1;
    if (shape.level_count == 0 || points->columns[last][row] == 0)
        return NO_LEVEL;
    return (size_t)points->slots[shape.entry_count - 1][row] - shared_count(shape);
}

static inline Panel dense_panel(const Points *points) {
    return (Panel){points->columns, points->shape.dense_count, points->count};
}

static inline CheckLoss points_loss(const Points *points, double quantile) {
    return (CheckLoss){points_field(points, POINT_WEIGHT), points->count, quantile};
}

/* Makes room for `needed` points in all, starting from `(Points){.shape = shape}`. */
taut_status points_reserve(Points *points, size_t needed, Arena *arena, taut_error *error);

/* Appends the `count` listed points of `from`, or its first `count` if `rows` is NULL. With `rows`
 * ascending and `points` emptied first, the two may share their columns. */
taut_status points_append(Points *points, const Points *from, const uint32_t *rows, size_t count,
                          Arena *arena, taut_error *error);

taut_status points_append_zeros(Points *points, size_t count, Arena *arena, taut_error *error);

/* Copies as many of a point's coordinates as `points` has. */
void points_set_coordinates(const Points *points, size_t to, const Points *from, size_t row);

void points_transfer(Wire *wire, Points *points);

/* values = X * coefficients. Unless NULL, sizes = |X| * |coefficients|. */
void points_apply(const Points *points, const double *coefficients, double *values, double *sizes);

/* The entries' part of that, added to the dense coordinates'. */
void points_apply_entries(const Points *points, const double *coefficients, double *values,
                          double *sizes);

/* sums += X' * pulls */
void points_project(const Points *points, const double *pulls, double *sums);

/* sums += |X|' * weights */
void points_add_masses(const Points *points, const double *weights, double *sums);

/* sums += factor * the point's coordinates */
void points_add_row(const Points *points, size_t row, double factor, double *sums);

double points_row_value(const Points *points, size_t row, const double *coefficients);

/* The point's target less its fitted value, without rounding error. */
Dd points_exact_residual(const Points *points, size_t row, const Dd *coefficients);

enum { PRODUCT_RUN = 256 };

typedef struct {
    Matrix scaled; /* a run of points, each times the root of its weight */
    Team *team;    /* may be NULL */
} ProductRoom;

static inline taut_status product_room_new(Arena *arena, PointShape shape, Team *team,
                                           ProductRoom *room, taut_error *error) {
    room->team = team;
    return matrix_new_raw(arena, shape.dense_count, PRODUCT_RUN, false, &room->scaled, error);
}

/* Adds weights[i] * x x' to `sums`, where x is point rows[i], or point i if `rows` is NULL. */
void points_add_products(const Points *points, const uint32_t *rows, const double *weights,
                         size_t count, const ProductRoom *room, const Bordered *sums);
