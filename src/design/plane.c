#include "design/plane.h"

#include "kernels/kernels.h"

/* A running total for each row of a batch. */
typedef struct {
    size_t rows;
    NumbersOut out;
    Summand pending[16];
    size_t pending_count;
} Sum;

static void sum_start(Sum *sum, size_t rows, NumbersOut out, Dd start) {
    sum->rows = rows;
    sum->out = out;
    sum->pending_count = 0;
    for (size_t row = 0; row < rows; row++)
        out.high[row] = start.high;
    for (size_t row = 0; out.low && row < rows; row++)
        out.low[row] = start.low;
}

static void sum_flush(Sum *sum) {
    kernels()->algebra->combine(sum->pending, sum->pending_count, sum->rows, sum->out);
    sum->pending_count = 0;
}

static void sum_add(Sum *sum, Numbers column, double centre, Dd factor) {
    if (sum->pending_count == COUNT_OF(sum->pending))
        sum_flush(sum);
    sum->pending[sum->pending_count++] = (Summand){column, centre, factor};
}

/* No branch: in a factor of few levels, the reference is no rarity. */
static inline const Dd *effect_of(const Dd *coefficients, const BlockColumns *columns,
                                  int32_t cell) {
    static const Dd without_column[] = {[-CELL_IS_REFERENCE] = {0, 0}, [-CELL_UNSEEN] = {NAN, 0}};
    ptrdiff_t column = layout_column_of(columns, cell);
    const Dd *tables[] = {coefficients, without_column};
    return &tables[column < 0][column < 0 ? -column : column];
}

static void add_block(Sum *sum, const Plane *plane, const Block *block, const BlockColumns *columns,
                      const Rows *rows, double sign) {
    const int32_t *cells = rows->cells[block->grouping];
    double high[BATCH_ROWS];
    double low[BATCH_ROWS];
    NumbersOut effects = {high, plane->precise ? low : NULL};
    for (size_t row = 0; row < sum->rows; row++)
        high[row] = effect_of(plane->coefficients, columns, cells[row])->high;
    for (size_t row = 0; effects.low && row < sum->rows; row++)
        low[row] = effect_of(plane->coefficients, columns, cells[row])->low;
    if (block->value != NO_INDEX)
        kernels()->algebra->arithmetic(MULTIPLY, numbers_of(effects), rows->values[block->value],
                                       sum->rows, effects);
    sum_add(sum, numbers_of(effects), 0, dd(sign));
    sum_flush(sum);
}

/* Adds `sign` times the plane's height, without its intercept. */
static void add_columns(Sum *sum, const Plane *plane, const Design *design, const Rows *rows,
                        double sign) {
    const Layout *layout = &plane->layout;
    for (size_t v = 0; v < layout->dense_count; v++) {
        if (layout->dense_columns[v] == NO_INDEX)
            continue;
        Dd slope = plane->coefficients[layout->dense_columns[v]];
        sum_add(sum, rows->values[v], layout->centres[v],
                (Dd){sign * slope.high, sign * slope.low});
    }
    sum_flush(sum);
    for (size_t b = 0; b < layout->block_count; b++)
        if (layout->blocks[b].columns)
            add_block(sum, plane, &design->blocks[b], &layout->blocks[b], rows, sign);
}

static Dd working_intercept(const Plane *plane) {
    return plane->layout.intercept ? plane->coefficients[0] : dd(0);
}

static double target_centre(const Plane *plane) {
    return plane->layout.centres[plane->layout.dense_count];
}

void plane_residuals(const Plane *plane, const Design *design, const Rows *rows, double *out) {
    double low[BATCH_ROWS];
    Sum sum;
    sum_start(&sum, rows->count, (NumbersOut){out, plane->precise ? low : NULL},
              dd_negate(working_intercept(plane)));
    sum_add(&sum, rows->values[design->dense_count], target_centre(plane), dd(1));
    add_columns(&sum, plane, design, rows, -1);
    /* What a perfect fit leaves is the rounding of the low words, and should be reported as 0. */
    const double *target = rows->values[design->dense_count].high;
    double centre = fabs(target_centre(plane));
    for (size_t row = 0; plane->precise && row < rows->count; row++)
        out[row] = fabs(out[row]) < 0x1p-86 * (fabs(target[row]) + centre) ? 0 : out[row];
}

static void heights_above(Dd base, const Plane *plane, const Design *design, const Rows *rows,
                          double *out) {
    double low[BATCH_ROWS];
    Sum sum;
    sum_start(&sum, rows->count, (NumbersOut){out, plane->precise ? low : NULL},
              dd_add(working_intercept(plane), base));
    add_columns(&sum, plane, design, rows, 1);
}

void plane_heights(const Plane *plane, const Design *design, const Rows *rows, double *out) {
    heights_above(dd(0), plane, design, rows, out);
}

void plane_predictions(const Plane *plane, const Design *design, const Rows *rows, double *out) {
    heights_above(dd(target_centre(plane)), plane, design, rows, out);
    double scale = design_target(design)->scale;
    for (size_t row = 0; scale != 1 && row < rows->count; row++)
        out[row] /= scale;
}

UnseenCell plane_unseen(const Plane *plane, const Design *design, const Rows *rows, size_t row) {
    for (size_t b = 0; b < plane->layout.block_count; b++) {
        const BlockColumns *columns = &plane->layout.blocks[b];
        size_t grouping = design->blocks[b].grouping;
        int32_t cell = rows->cells[grouping][row];
        if (columns->columns && layout_column_of(columns, cell) == CELL_UNSEEN)
            return (UnseenCell){(int32_t)grouping, cell};
    }
    return (UnseenCell){NO_INDEX, NO_CELL};
}

void target_deviations(const Design *design, const Rows *rows, Dd level, double *out) {
    Numbers target = rows->values[design->dense_count];
    double low[BATCH_ROWS];
    Sum sum;
    sum_start(&sum, rows->count, (NumbersOut){out, target.low ? low : NULL}, dd(-level.low));
    sum_add(&sum, target, level.high, dd(1));
    sum_flush(&sum);
}

/* The user's intercept less the working one, when the slopes are in the working basis. */
static Dd centring_offset(const Plane *plane) {
    const Layout *layout = &plane->layout;
    Dd offset = dd(target_centre(plane));
    for (size_t v = 0; v < layout->dense_count; v++)
        if (layout->dense_columns[v] != NO_INDEX)
            offset = dd_add_product(offset, plane->coefficients[layout->dense_columns[v]],
                                    dd(-layout->centres[v]));
    return offset;
}

static Dd user_intercept(const Plane *plane) {
    Dd intercept = dd_add(plane->coefficients[0], centring_offset(plane));
    /* A line through the origin should say 0, not the rounding left from going back there. */
    double parts = fabs(plane->coefficients[0].high) + fabs(target_centre(plane));
    return fabs(intercept.high) < 0x1p-96 * parts ? dd(0) : intercept;
}

/* The two scales are applied as one exponent, since their ratio may be beyond a double. */
static Dd rescale(const Plane *plane, const Design *design, size_t column, Dd value,
                  int direction) {
    double scale = layout_scale(&plane->layout, design, column);
    int exponent = direction * (ilogb(scale) - ilogb(design_target(design)->scale));
    return exponent ? (Dd){ldexp(value.high, exponent), ldexp(value.low, exponent)} : value;
}

Dd plane_in_user_units(const Plane *plane, const Design *design, size_t column, Dd value) {
    return rescale(plane, design, column, value, 1);
}

void plane_to_user(const Plane *plane, const Design *design, Dd *coefficients) {
    for (size_t j = 0; j < plane->layout.count; j++) {
        Dd value = plane->coefficients[j];
        if (j == 0 && plane->layout.intercept)
            value = user_intercept(plane);
        coefficients[j] = rescale(plane, design, j, value, 1);
    }
}

void plane_from_user(Plane *plane, const Design *design, const Dd *coefficients) {
    for (size_t j = 0; j < plane->layout.count; j++)
        plane->coefficients[j] = rescale(plane, design, j, coefficients[j], -1);
    if (plane->layout.intercept)
        plane->coefficients[0] = dd_subtract(plane->coefficients[0], centring_offset(plane));
}

void plane_transfer(Wire *wire, Plane *plane) {
    layout_transfer(wire, &plane->layout);
    WIRE_ARRAY(wire, plane->coefficients, plane->layout.count);
    WIRE(wire, plane->precise);
}
