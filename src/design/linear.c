#include "design/linear.h"

#include "design/guesses.h"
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

/* All the new levels of one factor get the same, so it is worked out once. */
static void guess_unseen(const LinearPredictor *linear, const Design *design, size_t block,
                         const Rows *rows, double *effects) {
    size_t grouping = design->blocks[block].grouping;
    const int32_t *cells = rows->cells[grouping];
    bool crossed = design->groupings[grouping].factor_count > 1;
    int32_t guessed = LEVEL_MISSING;
    double guess = NAN;
    for (size_t row = 0; row < rows->count; row++) {
        if (!isnan(effects[row]) || cells[row] == LEVEL_MISSING)
            continue;
        if (guessed == LEVEL_MISSING || (crossed && cells[row] != guessed))
            guess = unseen_coefficient(&linear->layout, linear->coefficients, design, block,
                                       guessed = cells[row])
                        .high;
        effects[row] = guess;
    }
}

static void add_block(Sum *sum, const LinearPredictor *linear, const Design *design, size_t index,
                      const Rows *rows, double sign) {
    const Block *block = &design->blocks[index];
    const BlockColumns *columns = &linear->layout.blocks[index];
    const int32_t *cells = rows->cells[block->grouping];
    double high[BATCH_ROWS];
    double low[BATCH_ROWS];
    NumbersOut effects = {high, linear->precise ? low : NULL};
    for (size_t row = 0; row < sum->rows; row++)
        high[row] = effect_of(linear->coefficients, columns, cells[row])->high;
    for (size_t row = 0; effects.low && row < sum->rows; row++)
        low[row] = effect_of(linear->coefficients, columns, cells[row])->low;
    if (layout_guesses_levels(&linear->layout) && !kernels()->algebra->all_finite(high, sum->rows))
        guess_unseen(linear, design, index, rows, high);
    if (block->value != NO_INDEX)
        kernels()->algebra->arithmetic(MULTIPLY, numbers_of(effects), rows->values[block->value],
                                       sum->rows, effects);
    sum_add(sum, numbers_of(effects), 0, dd(sign));
    sum_flush(sum);
}

static void add_effects(Sum *sum, const Effects *effects, const Rows *rows, double sign) {
    double values[BATCH_ROWS];
    for (size_t f = 0; effects->values && f < effects->factor_count; f++) {
        const int32_t *codes = absorbed_levels(rows, f);
        for (size_t row = 0; row < sum->rows; row++)
            values[row] = level_value(&effects->values[f], codes[row]);
        sum_add(sum, (Numbers){values, NULL}, 0, dd(sign));
        sum_flush(sum);
    }
}

/* Adds `sign` times the predictor's height, without its intercept. */
static void add_columns(Sum *sum, const LinearPredictor *linear, const Design *design,
                        const Rows *rows, double sign) {
    const Layout *layout = &linear->layout;
    for (size_t v = 0; v < layout->dense_count; v++) {
        Dd slope = linear->coefficients[layout->dense_columns[v]];
        sum_add(sum, rows->values[v], layout->centres[v],
                (Dd){sign * slope.high, sign * slope.low});
    }
    sum_flush(sum);
    for (size_t b = 0; b < layout->block_count; b++)
        add_block(sum, linear, design, b, rows, sign);
    add_effects(sum, &linear->effects, rows, sign);
}

static Dd working_intercept(const LinearPredictor *linear) {
    return linear->layout.intercept ? linear->coefficients[0] : dd(0);
}

static double target_centre(const LinearPredictor *linear) {
    return linear->layout.centres[linear->layout.dense_count];
}

static void heights_above(Dd base, const LinearPredictor *linear, const Design *design,
                          const Rows *rows, double *out) {
    double low[BATCH_ROWS];
    Sum sum;
    sum_start(&sum, rows->count, (NumbersOut){out, linear->precise ? low : NULL},
              dd_add(working_intercept(linear), base));
    add_columns(&sum, linear, design, rows, 1);
}

static void find_breaches(const LinearPredictor *linear, const Design *design, const Rows *rows,
                          double *breaches) {
    const Layout *layout = &linear->layout;
    Effects links = {linear->effects.factor_count, .values = linear->effects.links};
    if (!layout->dependency) {
        Sum sum;
        sum_start(&sum, rows->count, (NumbersOut){breaches, NULL}, dd(0));
        add_effects(&sum, &links, rows, 1);
        return;
    }
    Dd centring = dd(0);
    for (size_t v = 0; v < layout->dense_count; v++)
        centring = dd_add_product(centring, layout->dependency[layout->dense_columns[v]],
                                  dd(layout->centres[v]));
    LinearPredictor dependency = {*layout, layout->dependency, .effects = links};
    heights_above(centring, &dependency, design, rows, breaches);
}

static void forget_where_dependency_breaks(const LinearPredictor *linear, const Design *design,
                                           const Rows *rows, double *out) {
    if ((!linear->layout.dependency && !linear->effects.links) || design->spec.impute)
        return;
    double breaches[BATCH_ROWS];
    find_breaches(linear, design, rows, breaches);
    for (size_t row = 0; row < rows->count; row++)
        out[row] = fabs(breaches[row]) > DEPENDENCY_TOLERANCE ? NAN : out[row];
}

void linear_residuals(const LinearPredictor *linear, const Design *design, const Rows *rows,
                      double *out) {
    if (linear->each) {
        each_apply(linear->each, &linear->layout, rows, EACH_RESIDUAL, out);
        return;
    }
    double low[BATCH_ROWS];
    Sum sum;
    sum_start(&sum, rows->count, (NumbersOut){out, linear->precise ? low : NULL},
              dd_negate(working_intercept(linear)));
    sum_add(&sum, rows->values[design->dense_count], target_centre(linear), dd(1));
    add_columns(&sum, linear, design, rows, -1);
    const double *target = rows->values[design->dense_count].high;
    double centre = fabs(target_centre(linear));
    for (size_t row = 0; linear->precise && row < rows->count; row++)
        out[row] = fabs(out[row]) < PERFECT_FIT * (fabs(target[row]) + centre) ? 0 : out[row];
    forget_where_dependency_breaks(linear, design, rows, out);
}

void linear_heights(const LinearPredictor *linear, const Design *design, const Rows *rows,
                    double *out) {
    heights_above(dd(0), linear, design, rows, out);
}

void linear_predictions(const LinearPredictor *linear, const Design *design, const Rows *rows,
                        double *out) {
    if (linear->each)
        each_apply(linear->each, &linear->layout, rows, EACH_PREDICTION, out);
    else
        heights_above(dd(target_centre(linear)), linear, design, rows, out);
    double scale = layout_target_scale(&linear->layout);
    for (size_t row = 0; scale != 1 && row < rows->count; row++)
        out[row] /= scale;
    forget_where_dependency_breaks(linear, design, rows, out);
}

Obstacle linear_unseen(const LinearPredictor *linear, const Design *design, const Rows *rows,
                       size_t row) {
    if (linear->each && level_outcome(linear->each, rows->each[row]) != LEVEL_FITTED)
        return (Obstacle){.reason = EACH_NOT_FITTED, .cell = rows->each[row]};
    for (size_t b = 0; b < linear->layout.block_count; b++) {
        const BlockColumns *columns = &linear->layout.blocks[b];
        size_t grouping = design->blocks[b].grouping;
        int32_t cell = rows->cells[grouping][row];
        if (layout_column_of(columns, cell) == CELL_UNSEEN)
            return (Obstacle){CELL_NOT_FITTED, (int32_t)grouping, cell, 0};
    }
    for (size_t f = 0; f < linear->effects.factor_count; f++) {
        int32_t code = absorbed_levels(rows, f)[row];
        if (isnan(level_value(&linear->effects.values[f], code)))
            return (Obstacle){CELL_NOT_FITTED, (int32_t)(design->grouping_count + f), code, 0};
    }
    if (linear->effects.links && !linear->layout.dependency)
        return (Obstacle){.reason = LEVELS_UNCONNECTED};
    if (design->spec.impute)
        return (Obstacle){.reason = VALUE_TOO_LARGE};
    if (linear->each && linear->each->summaries[rows->each[row]].has_dependency)
        return (Obstacle){.reason = EACH_LEAVES_OPEN, .cell = rows->each[row]};
    return (Obstacle){.reason = linear->layout.dependency ? DEPENDENCY_BROKEN : VALUE_TOO_LARGE};
}

void linear_mark_averaged(const LinearPredictor *linear, const Rows *rows,
                          bool averaged[BATCH_ROWS]) {
    const Learnt *learnt = linear->layout.learnt;
    for (size_t row = 0; row < rows->count; row++)
        averaged[row] =
            linear->each && level_outcome(linear->each, rows->each[row]) != LEVEL_FITTED;
    for (size_t g = 0; g < learnt->grouping_count; g++)
        for (size_t row = 0; row < rows->count; row++)
            averaged[row] |= !cell_has_share(&learnt->groupings[g], rows->cells[g][row]);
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
static Dd centring_offset(const LinearPredictor *linear) {
    const Layout *layout = &linear->layout;
    Dd offset = dd(target_centre(linear));
    for (size_t v = 0; v < layout->dense_count; v++)
        offset = dd_add_product(offset, linear->coefficients[layout->dense_columns[v]],
                                dd(-layout->centres[v]));
    return offset;
}

static Dd user_intercept(const LinearPredictor *linear) {
    Dd intercept = dd_add(linear->coefficients[0], centring_offset(linear));
    /* A line through the origin should say 0, not the rounding left from going back there. */
    double parts = fabs(linear->coefficients[0].high) + fabs(target_centre(linear));
    return fabs(intercept.high) < 0x1p-96 * parts ? dd(0) : intercept;
}

/* The two scales are applied as one exponent, since their ratio may be beyond a double. */
static Dd rescale(const LinearPredictor *linear, const Design *design, size_t column, Dd value,
                  int direction) {
    double scale = layout_scale(&linear->layout, design, column);
    int exponent = direction * (ilogb(scale) - ilogb(layout_target_scale(&linear->layout)));
    return exponent ? (Dd){ldexp(value.high, exponent), ldexp(value.low, exponent)} : value;
}

Dd linear_in_user_units(const LinearPredictor *linear, const Design *design, size_t column,
                        Dd value) {
    return rescale(linear, design, column, value, 1);
}

void linear_to_user(const LinearPredictor *linear, const Design *design, Dd *coefficients) {
    for (size_t j = 0; j < linear->layout.count; j++) {
        Dd value = linear->coefficients[j];
        if (j == 0 && linear->layout.intercept)
            value = user_intercept(linear);
        coefficients[j] = rescale(linear, design, j, value, 1);
    }
}

void linear_from_user(LinearPredictor *linear, const Design *design, const Dd *coefficients) {
    for (size_t j = 0; j < linear->layout.count; j++)
        linear->coefficients[j] = rescale(linear, design, j, coefficients[j], -1);
    if (linear->layout.intercept)
        linear->coefficients[0] = dd_subtract(linear->coefficients[0], centring_offset(linear));
}

void linear_transfer(Wire *wire, LinearPredictor *linear) {
    layout_transfer(wire, &linear->layout);
    WIRE_ARRAY(wire, linear->coefficients, linear->layout.count);
    WIRE(wire, linear->precise);
    each_fits_transfer(wire, &linear->layout, &linear->each);
    effects_transfer(wire, &linear->effects);
    units_transfer(wire, &linear->units);
}
