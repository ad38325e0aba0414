/* Segments, from rows in memory. The rows are sorted by segment, and the model matrix is built a
 * column at a time. */
#include "estimators/penalized/segments.h"

#include "estimators/squares/normal.h"
#include "kernels/kernels.h"

enum { COLUMNS_IN_TASK = 16 };

typedef struct {
    Segments *segments;
    /* Segments start on whole vectors, so some places are padding, which repeats a row. */
    RowPlace *places;
    size_t starts[MOST_SEGMENTS + 1], counts[MOST_SEGMENTS];
    double *weights, *roots; /* for each place; 0 for padding */
    double weight;
    Matrix columns;
} Expansion;

static taut_status sort_rows(Arena *arena, RowList rows, Expansion *expansion, taut_error *error) {
    Segments *segments = expansion->segments;
    size_t count = segments_count(segments);
    for (size_t i = 0; i < rows.count; i++)
        expansion->counts[segment_of(&segments->folds, place_key(rows.rows[i]))]++;
    size_t next[MOST_SEGMENTS];
    for (size_t s = 0; s < count; s++) {
        size_t vectors = (expansion->counts[s] + WIDEST_LANES - 1) / WIDEST_LANES;
        next[s] = expansion->starts[s];
        expansion->starts[s + 1] = next[s] + vectors * WIDEST_LANES;
    }
    size_t length = expansion->starts[count];
    expansion->places = NEW_RAW(arena, RowPlace, length);
    expansion->weights = NEW(arena, double, length);
    expansion->roots = NEW(arena, double, length);
    TRY(arena_check(arena, error));
    for (size_t place = 0; place < length; place++)
        expansion->places[place] = rows.rows[0];
    for (const RowPlace *at = rows.rows; at < rows.rows + rows.count; at++) {
        size_t segment = segment_of(&segments->folds, place_key(*at));
        size_t place = next[segment]++;
        double weight = row_weight(at->batch, at->row);
        expansion->places[place] = *at;
        expansion->weights[place] = weight;
        expansion->roots[place] = sqrt(weight);
        segments->items[segment].weight += weight;
        expansion->weight += weight;
    }
    return matrix_new_raw(arena, segments_width(segments), length, false, &expansion->columns,
                          error);
}

/* Gives a value less its first, so that low words are not lost to an offset, and returns that. */
static double read_value(const Expansion *expansion, size_t value, double *out) {
    const RowPlace *places = expansion->places;
    size_t length = expansion->columns.columns;
    ValueRange *ranges = expansion->segments->layout.ranges;
    ValueRange range = NO_RANGE;
    for (size_t i = 0; i < length; i++)
        out[i] = places[i].batch->values[value].high[places[i].row];
    double first = out[0];
    kernels()->algebra->widen_range(out, length, &range, first, out);
    if (ranges)
        ranges[value] = range;
    if (places->batch->values[value].low)
        for (size_t i = 0; i < length; i++)
            out[i] += places[i].batch->values[value].low[places[i].row];
    return first;
}

static void read_cell(const Expansion *expansion, GramColumn column, double *out) {
    const Block *block = &expansion->segments->view.design->blocks[column.block];
    const RowPlace *places = expansion->places;
    size_t length = expansion->columns.columns;
    for (size_t i = 0; i < length; i++)
        out[i] = places[i].batch->cells[block->grouping][places[i].row] == column.index;
    for (size_t i = 0; block->value != NO_INDEX && i < length; i++)
        out[i] *= places[i].batch->values[block->value].high[places[i].row];
}

/* Turns a column's entries into each segment's deviations, and returns their mean. */
static double take_off_means(const Expansion *expansion, size_t column) {
    const AlgebraKernels *algebra = kernels()->algebra;
    double overall = 0;
    for (size_t s = 0; s < segments_count(expansion->segments); s++) {
        const Segment *segment = &expansion->segments->items[s];
        size_t start = expansion->starts[s];
        size_t length = expansion->starts[s + 1] - start;
        if (length == 0)
            continue;
        double *entries = matrix_row(&expansion->columns, column).high + start;
        const double *weights = expansion->weights + start;
        /* About its first entry, a constant has a mean of exactly 0. */
        double mean = *entries;
        mean += algebra->error_sums(entries, mean, weights, length).sum / segment->weight;
        segment->means[column] = mean;
        segment->squares[column] = algebra->error_sums(entries, mean, weights, length).squares;
        overall += mean * (segment->weight / expansion->weight);
        for (size_t i = 0; i < length; i++)
            entries[i] = (entries[i] - mean) * expansion->roots[start + i];
    }
    return overall;
}

static void expand_column(const Expansion *expansion, size_t column) {
    Segments *segments = expansion->segments;
    const Layout *layout = &segments->layout;
    GramColumn at = normal_column(layout, column);
    double *entries = matrix_row(&expansion->columns, column).high;
    bool is_value = at.block == DENSE_BLOCK && at.index > 0;
    double offset = at.block == DENSE_BLOCK; /* the intercept's entries are 1 */
    if (is_value)
        offset = read_value(expansion, (size_t)at.index - 1, entries);
    else if (at.block != DENSE_BLOCK)
        read_cell(expansion, at, entries);
    else
        memset(entries, 0, expansion->columns.columns * sizeof *entries);
    double mean = take_off_means(expansion, column);
    if (is_value && layout->intercept) {
        layout->centres[at.index - 1] = offset + mean;
        offset -= layout->centres[at.index - 1];
    }
    for (size_t s = 0; s < segments_count(segments); s++)
        segments->items[s].means[column] += offset;
}

static void expand_columns(const void *context, size_t task, size_t worker) {
    (void)worker;
    const Expansion *expansion = context;
    size_t end = size_min((task + 1) * COLUMNS_IN_TASK, expansion->columns.rows);
    for (size_t column = task * COLUMNS_IN_TASK; column < end; column++)
        expand_column(expansion, column);
}

static void finish_segment(const void *context, size_t index, size_t worker) {
    (void)worker;
    const Expansion *expansion = context;
    Segment *segment = &expansion->segments->items[index];
    Matrix own = matrix_part(&expansion->columns, 0, expansion->starts[index],
                             expansion->columns.rows, expansion->counts[index]);
    if (expansion->segments->wide) {
        segment->deviations = own;
    } else if (segment->weight > 0) {
        own.columns = expansion->starts[index + 1] - expansion->starts[index];
        matrix_clear(&segment->deviations);
        matrix_add_cross(&segment->deviations, &own, &own, CROSS_LOWER);
        matrix_mirror(&segment->deviations);
    }
}

taut_status segments_in_layout(Arena *arena, RowList rows, Segments *segments, taut_error *error) {
    const double effort_of_entry = 40;
    const Layout *layout = &segments->layout;
    Team *team = segments->team;
    Expansion expansion = {.segments = segments};
    segments->rows = (int64_t)rows.count;
    segments->wide = layout->count - layout->intercept > rows.count;
    TRY(sort_rows(arena, rows, &expansion, error));
    TRY(segments_allocate(arena, segments, error));
    for (size_t v = layout->dense_count + 1; v < layout->value_count; v++)
        read_value(&expansion, v, expansion.columns.high); /* for its range */

    size_t width = segments_width(segments);
    double entries = (double)width * (double)rows.count;
    team_run(team, (Tasks){expand_columns, &expansion, (width - 1) / COLUMNS_IN_TASK + 1,
                           team_workers(team, effort_of_entry * entries)});
    team_run(team, (Tasks){finish_segment, &expansion, segments_count(segments),
                           segments->wide ? 0 : team_workers(team, entries * (double)width / 2)});
    return team_check(team, error);
}

taut_status segments_of_rows(Arena *arena, RowList rows, Segments *segments, taut_error *error) {
    const Design *design = segments->view.design;
    TRY(segments_list_cells(segments, error));
    for (size_t g = 0; g < design->grouping_count; g++)
        for (const RowPlace *at = rows.rows; at < rows.rows + rows.count; at++)
            segments->cell_rows[g][at->batch->cells[g][at->row]]++;
    TRY(segments_lay_out(segments, error));
    return segments_in_layout(arena, rows, segments, error);
}
