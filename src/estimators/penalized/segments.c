/* Segments, from Gram states. segments_of_rows.c makes them from rows. */
#include "estimators/penalized/segments.h"

#include "base/workspaces.h"
#include "estimators/squares/normal.h"

taut_status segments_list_cells(Segments *segments, taut_error *error) {
    const Design *design = segments->view.design;
    segments->cell_rows = NEW(segments->home, int64_t *, design->grouping_count);
    segments->cell_counts = NEW(segments->home, size_t, design->grouping_count);
    TRY(arena_check(segments->home, error));
    for (size_t g = 0; g < design->grouping_count; g++) {
        segments->cell_counts[g] = levels_count(design->groupings[g].cells);
        segments->cell_rows[g] = NEW(segments->home, int64_t, segments->cell_counts[g]);
    }
    return arena_check(segments->home, error);
}

taut_status segments_lay_out(Segments *segments, taut_error *error) {
    Arena *arena = segments->home;
    Layout *layout = &segments->layout;
    const CellsSeen *seen = cells_seen(arena, segments->cell_rows, segments->cell_counts,
                                       segments->view.design->grouping_count);
    TRY(arena_check(arena, error));
    TRY(layout_build(arena, segments->view, seen, EVERY_LEVEL, layout, error));
    layout->ranges = NEW_RAW(arena, ValueRange, layout->value_count);
    TRY(arena_check(arena, error));
    for (size_t v = 0; v < layout->value_count; v++)
        layout->ranges[v] = NO_RANGE;
    return TAUT_OK;
}

taut_status segments_allocate(Arena *arena, Segments *segments, taut_error *error) {
    /* With so many, the segments' products take 1.3 GB. */
    enum { MOST_TUNED_COLUMNS = 4000 };
    size_t width = segments_width(segments);
    if (!segments->wide && segments->folds.count > 0 && width > MOST_TUNED_COLUMNS + 2)
        return FAIL(error, TAUT_BAD_DATA,
                    "the model has %s columns, and on a table with more rows than columns a "
                    "penalty can be tuned for at most %s\n"
                    "give its strength with --lambda, or merge rare levels into one",
                    grouped((int64_t)width - 1).text, grouped(MOST_TUNED_COLUMNS).text);
    for (size_t s = 0; s < segments_count(segments); s++) {
        Segment *segment = &segments->items[s];
        segment->means = NEW(arena, double, width);
        segment->squares = NEW(arena, double, width);
        if (!segments->wide && segment->weight > 0)
            TRY(matrix_new_raw(arena, width, width, false, &segment->deviations, error));
    }
    return arena_check(arena, error);
}

static taut_status lay_out(const Gram *grams, Segments *segments, taut_error *error) {
    const Design *design = segments->view.design;
    const Gram *end = grams + segments_count(segments);
    TRY(segments_list_cells(segments, error));
    for (const Gram *gram = grams; gram < end; gram++)
        for (size_t g = 0; g < design->grouping_count; g++)
            for (size_t cell = 0; cell < gram->cells_met[g]; cell++)
                segments->cell_rows[g][cell] += gram->counts[g][cell];
    TRY(segments_lay_out(segments, error));
    for (const Gram *gram = grams; gram < end; gram++) {
        for (size_t v = 0; v < design->value_count; v++) {
            ValueRange *range = &segments->layout.ranges[v];
            *range = (ValueRange){fmin(range->least, gram->values[v].range.least),
                                  fmax(range->greatest, gram->values[v].range.greatest)};
        }
    }
    return TAUT_OK;
}

static void choose_centres(const Gram *grams, Segments *segments) {
    const Layout *layout = &segments->layout;
    for (size_t v = 0; layout->intercept && v <= layout->dense_count; v++) {
        Dd sum = dd(0);
        Dd weight = dd(0);
        for (const Gram *gram = grams; gram < grams + segments_count(segments); gram++) {
            GramColumn column = {DENSE_BLOCK, (int32_t)v + 1};
            sum = dd_add(sum, gram_entry(gram, column, GRAM_CONSTANT));
            sum = dd_add_product(sum, gram_weight(gram), dd(gram->values[v].shift));
            weight = dd_add(weight, gram_weight(gram));
        }
        layout->centres[v] = dd_divide(sum, weight).high;
    }
}

/* Where a column is in a state, which may never have met its cell. */
static GramColumn locate(const Gram *gram, const Layout *layout, size_t column) {
    GramColumn at = normal_column(layout, column);
    if (at.block != DENSE_BLOCK && at.index != NO_CELL &&
        (size_t)at.index >= gram->cells_met[gram->shape->blocks[at.block].grouping])
        at.index = NO_CELL;
    return at;
}

typedef struct {
    const Gram *grams;
    Segments *segments;
} Reading;

static taut_status read_segment(const void *context, size_t index, Workspace *space) {
    /* What is left of a constant column's sum of squares, once its mean is taken off. */
    const double rounding = 1e-14;
    const Reading *reading = context;
    const Gram *gram = &reading->grams[index];
    const Layout *layout = &reading->segments->layout;
    const Segment *segment = &reading->segments->items[index];
    const Matrix *products = &segment->deviations;
    GramColumn *columns = NEW_RAW(&space->arena, GramColumn, products->rows);
    Dd *sums = NEW_RAW(&space->arena, Dd, products->rows);
    TRY(arena_check(&space->arena, &space->error));
    for (size_t i = 0; i < products->rows; i++) {
        GramColumn at = columns[i] = locate(gram, layout, i);
        sums[i] = gram_entry(gram, at, GRAM_CONSTANT);
        Dd mean = dd_divide(sums[i], gram_weight(gram));
        double *row = matrix_row(products, i).high;
        for (size_t j = 0; j <= i; j++)
            row[j] =
                dd_add_product(gram_entry(gram, at, columns[j]), dd_negate(mean), sums[j]).high;
        segment->squares[i] = row[i] <= rounding * gram_entry(gram, at, at).high ? 0 : row[i];
        if (at.block == DENSE_BLOCK && at.index > 0)
            mean = dd_add(mean,
                          dd_sum(gram->values[at.index - 1].shift, -layout->centres[at.index - 1]));
        segment->means[i] = mean.high;
    }
    matrix_mirror(products);
    return TAUT_OK;
}

taut_status segments_of_sums(Arena *arena, const Gram *grams, Segments *segments,
                             taut_error *error) {
    const double effort_of_entry = 200;
    size_t count = segments_count(segments);
    for (size_t s = 0; s < count; s++) {
        segments->rows += grams[s].rows;
        segments->items[s].weight = gram_weight(&grams[s]).high;
    }
    TRY(lay_out(grams, segments, error));
    choose_centres(grams, segments);
    TRY(segments_allocate(arena, segments, error));
    double entries = pow((double)segments_width(segments), 2) * (double)count / 2;
    Reading reading = {grams, segments};
    return team_try(segments->team,
                    (FallibleTasks){read_segment, &reading, count, effort_of_entry * entries},
                    error);
}
