#include "estimators/quantile/frame.h"

#include "kernels/kernels.h"

void frame_transfer(Wire *wire, Frame *frame) {
    WIRE(wire, frame->rows);
    WIRE(wire, frame->shape);
    WIRE(wire, frame->precise);
    linear_transfer(wire, &frame->base);
    WIRE(wire, frame->rebased);
    WIRE(wire, frame->floor);
    WIRE_ARRAY(wire, frame->columns, frame->shape.dimension);
    WIRE_ARRAY(wire, frame->means, frame->shape.dense_count);
    WIRE_ARRAY(wire, frame->scales, frame->shape.dense_count);
    WIRE(wire, frame->least_spread);
    WIRE(wire, frame->total_leverage);
    WIRE(wire, frame->mean_weight);
    if (!WIRE_NEW(wire, frame->stand_ins, frame->shape.dense_count) ||
        !WIRE_NEW(wire, frame->entries, frame->shape.entry_count))
        return;
    for (size_t j = 0; j < frame->shape.dense_count; j++)
        WIRE_ARRAY(wire, frame->stand_ins[j], frame->base.layout.count);
    for (size_t e = 0; e < frame->shape.entry_count; e++) {
        FrameEntry *entry = &frame->entries[e];
        WIRE(wire, entry->block);
        WIRE(wire, entry->cell_count);
        WIRE_ARRAY(wire, entry->slots, entry->cell_count);
        WIRE_ARRAY(wire, entry->presence, entry->cell_count);
        WIRE_ARRAY(wire, entry->scales, entry->cell_count);
        WIRE_ARRAY(wire, entry->combination, frame->base.layout.count);
    }
}

/* Cauchy and Schwarz's inequality, with the terms of the spread as one of its two vectors. */
double frame_squared_length(const Frame *frame, const double *move) {
    bool intercept = frame->base.layout.intercept;
    double at_means = 0;
    double total = 0;
    for (size_t j = 0; j < frame->shape.dense_count; j++) {
        at_means += frame->means[j] * move[j];
        total += j < intercept ? 0 : move[j] / frame->scales[j] * move[j];
    }
    for (size_t e = 0; e < frame->shape.entry_count; e++) {
        const FrameEntry *entry = &frame->entries[e];
        double largest = 0;
        for (size_t cell = 0; cell < entry->cell_count; cell++) {
            double step = move[entry->slots[cell]];
            if (entry->presence[cell] != 0)
                largest = fmax(largest, step / entry->scales[cell] * step);
        }
        total += largest;
    }
    return total + at_means / frame->least_spread * at_means;
}

taut_status frame_reader_new(const Frame *frame, const Design *design, Arena *arena,
                             FrameReader **reader, taut_error *error) {
    PointShape shape = frame->shape;
    FrameReader *made = *reader = NEW(arena, FrameReader, 1);
    TRY(arena_check(arena, error));
    made->frame = frame;
    made->design = design;
    made->points = (Points){.shape = shape,
                            .columns = NEW(arena, const double *, points_width(shape)),
                            .slots = NEW(arena, const int32_t *, shape.entry_count)};
    made->slot_room = NEW_RAW(arena, int32_t, shape.entry_count * BATCH_ROWS);
    TRY(matrix_new_raw(arena, points_width(shape), BATCH_ROWS, false, &made->room, error));
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < BATCH_ROWS; i++)
        made->ones[i] = 1;
    for (size_t j = 0; j < points_width(shape); j++)
        made->points.columns[j] = matrix_row(&made->room, j).high;
    for (size_t e = 0; e < shape.entry_count; e++)
        made->points.slots[e] = made->slot_room + e * BATCH_ROWS;
    return TAUT_OK;
}

static double *own_column(FrameReader *reader, size_t column) {
    double *room = matrix_row(&reader->room, column).high;
    reader->points.columns[column] = room;
    return room;
}

double *frame_reader_field(FrameReader *reader, PointField field) {
    return own_column(reader, points_field_index(reader->points.shape, field));
}

/* `values` may be the column's own room. */
static void read_column(FrameReader *reader, size_t column, Numbers values, double centre) {
    if (reader->all_selected && centre == 0) {
        reader->points.columns[column] = values.high;
        return;
    }
    double *to = own_column(reader, column);
    size_t count = reader->points.count;
    if (reader->all_selected)
        for (size_t i = 0; i < count; i++)
            to[i] = values.high[i] - centre;
    else
        kernels()->algebra->gather(values.high, reader->selected, count, centre, to);
    for (size_t i = 0; values.low && centre != 0 && i < count; i++)
        to[i] += values.low[frame_reader_row(reader, i)];
}

static void read_combination(FrameReader *reader, const Rows *rows, size_t column,
                             Dd *coefficients) {
    LinearPredictor sum = {
        .layout = reader->frame->base.layout, .coefficients = coefficients, .precise = true};
    double *heights = own_column(reader, column);
    linear_heights(&sum, reader->design, rows, heights);
    read_column(reader, column, (Numbers){heights, NULL}, 0);
}

static void read_dense(FrameReader *reader, const Rows *rows, size_t j) {
    const Frame *frame = reader->frame;
    const Layout *layout = &frame->base.layout;
    int32_t value = layout->origins[frame->columns[j]].index;
    if (frame->stand_ins[j])
        read_combination(reader, rows, j, frame->stand_ins[j]);
    else if (value == INTERCEPT)
        reader->points.columns[j] = reader->ones;
    else
        read_column(reader, j, rows->values[value], layout->centres[value]);
}

/* The fit has seen every cell of its own rows, unless the table has changed since. */
static size_t cell_of(const FrameEntry *entry, int32_t cell) {
    return (size_t)cell < entry->cell_count ? (size_t)cell : 0;
}

static void read_entry(FrameReader *reader, const Rows *rows, size_t e) {
    const FrameEntry *entry = &reader->frame->entries[e];
    const Block *block = &reader->design->blocks[entry->block];
    const int32_t *cells = rows->cells[block->grouping];
    const double *factors =
        block->value == NO_INDEX ? reader->ones : rows->values[block->value].high;
    double *values = own_column(reader, reader->points.shape.dense_count + e);
    int32_t *slots = reader->slot_room + e * BATCH_ROWS;
    for (size_t i = 0; i < reader->points.count; i++) {
        size_t row = frame_reader_row(reader, i);
        size_t cell = cell_of(entry, cells[row]);
        slots[i] = entry->slots[cell];
        values[i] = entry->presence[cell] * factors[row];
    }
    if (entry->combination)
        read_combination(reader, rows, reader->points.shape.dense_count + e, entry->combination);
}

void frame_read(FrameReader *reader, const Rows *rows) {
    const Frame *frame = reader->frame;
    PointShape shape = frame->shape;
    Subset subset = frame->rows;
    reader->points.count = rows->all_usable && subset_is_whole(subset)
                               ? rows->count
                               : rows_select(rows, subset, reader->selected);
    reader->all_selected = reader->points.count == rows->count;

    for (size_t j = 0; j < shape.dense_count; j++)
        read_dense(reader, rows, j);
    for (size_t e = 0; e < shape.entry_count; e++)
        read_entry(reader, rows, e);

    size_t target = points_field_index(shape, POINT_TARGET);
    size_t value = reader->design->dense_count;
    if (frame->rebased) {
        double *residuals = own_column(reader, target);
        linear_residuals(&frame->base, reader->design, rows, residuals);
        read_column(reader, target, (Numbers){residuals, NULL}, 0);
    } else {
        read_column(reader, target, rows->values[value], frame->base.layout.centres[value]);
    }
    size_t weight = points_field_index(shape, POINT_WEIGHT);
    if (rows->weights.high)
        read_column(reader, weight, rows->weights, 0);
    else
        reader->points.columns[weight] = reader->ones;
}

/* A light row is as likely to cross the plane as any other, so it counts as one of mean weight. But
 * a level whose rows are all light must not found the others out of a sample. */
static void find_leverages(FrameReader *reader) {
    const double most_inflation = 16;
    const double *weights = points_field(&reader->points, POINT_WEIGHT);
    double *leverages = frame_reader_field(reader, POINT_LEVERAGE);
    double mean = reader->frame->mean_weight;
    if (weights == reader->ones)
        reader->points.columns[points_field_index(reader->points.shape, POINT_LEVERAGE)] =
            reader->spreads;
    for (size_t i = 0; weights != reader->ones && i < reader->points.count; i++) {
        double inflated = most_inflation * weights[i] < mean ? most_inflation * weights[i] : mean;
        leverages[i] = reader->spreads[i] * (weights[i] > inflated ? weights[i] : inflated);
    }
}

void frame_measure(FrameReader *reader, const Rows *rows, const double *coefficients,
                   double *heights, double *sizes) {
    const Frame *frame = reader->frame;
    const Points *points = &reader->points;
    size_t count = points->count;
    double *spreads = reader->spreads;
    Measuring measuring = {
        .factors = coefficients,
        .centres = frame->means,
        .scales = frame->scales,
        .least = frame->least_spread,
        .sums = heights,
        .sizes = sizes,
        .squares = spreads,
    };
    kernels()->quantile->measure(dense_panel(points), &measuring);
    points_apply_entries(points, coefficients, heights, sizes);

    for (size_t e = 0; e < points->shape.entry_count; e++) {
        const FrameEntry *entry = &frame->entries[e];
        const Block *block = &reader->design->blocks[entry->block];
        const int32_t *cells = rows->cells[block->grouping];
        const double *factors =
            block->value == NO_INDEX ? reader->ones : rows->values[block->value].high;
        const double *values = points->columns[points->shape.dense_count + e];
        for (size_t i = 0; i < count; i++) {
            size_t row = frame_reader_row(reader, i);
            double value = entry->combination ? values[i] : factors[row];
            spreads[i] += entry->scales[cell_of(entry, cells[row])] * value * value;
        }
    }
    find_leverages(reader);
}
