/* The file holds the lower triangle of the inverse, by place. A row of X is in one cell at most, so
 * the entries between two cells are left out. */
#include "model/saved_intervals.h"

static CellSpan cell_at(const Inverse *inverse, size_t place) {
    size_t kept = inverse->kept.columns;
    return place < kept ? (CellSpan){0} : inverse->cells[place - kept];
}

/* A place's row has its entries with the kept columns, then with those of its cell. */
static size_t row_length(const Inverse *inverse, size_t place) {
    return place + 1 - cell_at(inverse, place).first;
}

static bool is_small_enough(const Inverse *inverse) {
    size_t entries = 0;
    for (size_t place = 0; place < inverse->count; place++)
        entries += row_length(inverse, place);
    return entries <= WIDEST_SAVED_INTERVALS * (WIDEST_SAVED_INTERVALS + 1) / 2;
}

bool intervals_can_be_saved(const Predictor *predictor) {
    const Inverse *inverse = &predictor->inverse;
    return predictor_has_intervals(predictor) && is_small_enough(inverse);
}

/* Where an entry of a place's row is, in an expanded inverse. */
static double *word_at(const Inverse *inverse, size_t place, size_t entry, bool low) {
    size_t kept = inverse->kept.columns;
    NumbersOut row = entry < kept ? matrix_row(&inverse->kept, place)
                                  : matrix_row(&inverse->within, place - kept);
    return (low ? row.low : row.high) + (entry < kept ? entry : entry - kept);
}

static void write_cells(JsonWriter *json, const Inverse *inverse) {
    write_open(json, "cells", '[', ON_ONE_LINE);
    for (size_t place = inverse->kept.columns; place < inverse->count;) {
        write_open(json, NULL, '[', ON_ONE_LINE);
        for (size_t end = place + cell_at(inverse, place).count; place < end; place++)
            write_count(json, NULL, (int64_t)inverse->columns[place]);
        write_close(json, ']');
    }
    write_close(json, ']');
}

static void write_triangle(JsonWriter *json, const Inverse *inverse, bool low) {
    write_open(json, low ? "inverse_low" : "inverse", '[', LINE_BY_LINE);
    for (size_t place = 0; place < inverse->count; place++) {
        write_open(json, NULL, '[', ON_ONE_LINE);
        for (size_t entry = 0; entry < row_length(inverse, place); entry++)
            write_number(json, NULL, *word_at(inverse, place, entry, low));
        write_close(json, ']');
    }
    write_close(json, ']');
}

taut_status intervals_write(JsonWriter *json, const Predictor *predictor) {
    Inverse inverse = predictor->inverse;
    TRY(inverse_expand(json->pending.arena, &inverse, NULL, json->error));
    write_open(json, "intervals", '{', LINE_BY_LINE);
    write_number(json, "residual_sum", predictor->residual_sum);
    if (inverse.places)
        write_cells(json, &inverse);
    write_triangle(json, &inverse, false);
    if (predictor->linear.precise && inverse.kept.low)
        write_triangle(json, &inverse, true);
    write_close(json, '}');
    return TAUT_OK;
}

/* Gives the cells' columns their places, and then the others theirs. */
static bool place_columns(const json_t *cells, Inverse *inverse, bool *eliminated) {
    size_t kept = inverse->kept.columns;
    size_t place = kept;
    for (size_t c = 0; c < json_array_size(cells); c++) {
        const json_t *cell = json_array_get(cells, c);
        CellSpan span = {(uint32_t)(place - kept), (uint32_t)json_array_size(cell)};
        for (size_t i = 0; i < span.count; i++, place++) {
            const json_t *column = json_array_get(cell, i);
            uint64_t j = (uint64_t)json_integer_value(column);
            if (!json_is_integer(column) || j >= inverse->count || eliminated[j])
                return false;
            eliminated[j] = true;
            inverse->columns[place] = (size_t)j;
            inverse->cells[place - kept] = span;
        }
    }
    for (size_t j = 0, next = 0; j < inverse->count; j++)
        if (!eliminated[j])
            inverse->columns[next++] = j;
    for (place = 0; place < inverse->count; place++)
        inverse->places[inverse->columns[place]] = place;
    return true;
}

/* Leaves the matrices with their sizes but no memory. The slopes are not saved, and stay empty. */
static taut_status read_cells(Arena *arena, const json_t *cells, Inverse *inverse,
                              taut_error *error) {
    Matrix *within = &inverse->within;
    for (size_t c = 0; c < json_array_size(cells); c++) {
        within->rows += json_array_size(json_array_get(cells, c));
        within->columns = size_max(within->columns, json_array_size(json_array_get(cells, c)));
    }
    if (within->rows > inverse->count)
        return TAUT_BAD_MODEL;
    inverse->kept.columns = inverse->count - within->rows;
    if (within->rows == 0)
        return TAUT_OK;
    inverse->places = NEW(arena, size_t, inverse->count);
    inverse->columns = NEW(arena, size_t, inverse->count);
    inverse->cells = NEW(arena, CellSpan, within->rows);
    inverse->slopes = (Sparse){NEW(arena, SparseRow, within->rows), within->rows};
    bool *eliminated = NEW(arena, bool, inverse->count);
    TRY(arena_check(arena, error));
    return place_columns(cells, inverse, eliminated) ? TAUT_OK : TAUT_BAD_MODEL;
}

static bool read_triangle(const json_t *rows, const Inverse *inverse, bool low) {
    for (size_t place = 0; place < inverse->count; place++) {
        const json_t *row = json_array_get(rows, place);
        if (json_array_size(row) != row_length(inverse, place))
            return false;
        for (size_t entry = 0; entry < json_array_size(row); entry++) {
            if (!json_is_number(json_array_get(row, entry)))
                return false;
            *word_at(inverse, place, entry, low) = json_number_value(json_array_get(row, entry));
        }
    }
    return true;
}

taut_status intervals_read(Arena *arena, const json_t *intervals, Predictor *predictor,
                           taut_error *error) {
    const json_t *sum = json_object_get(intervals, "residual_sum");
    const json_t *high = json_object_get(intervals, "inverse");
    const json_t *low = json_object_get(intervals, "inverse_low");
    Inverse *inverse = &predictor->inverse;
    inverse->count = predictor->linear.layout.count;
    predictor->residual_sum = json_number_value(sum);
    TRY(read_cells(arena, json_object_get(intervals, "cells"), inverse, error));
    if (!json_is_number(sum) || json_array_size(high) != inverse->count ||
        !is_small_enough(inverse))
        return TAUT_BAD_MODEL;
    size_t kept = inverse->kept.columns;
    Matrix *within = &inverse->within;
    TRY(matrix_new(arena, inverse->count, kept, low != NULL, &inverse->kept, error));
    TRY(matrix_new(arena, within->rows, within->columns, low != NULL, within, error));
    if (!read_triangle(high, inverse, false) || (low && !read_triangle(low, inverse, true)))
        return TAUT_BAD_MODEL;
    Matrix among_kept = matrix_part(&inverse->kept, 0, 0, kept, kept);
    matrix_mirror(&among_kept);
    return TAUT_OK;
}
