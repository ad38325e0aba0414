#include "design/each_fits.h"

#include "design/guesses.h"

taut_status each_fits_new(Arena *arena, const Layout *layout, size_t count, EachFits **fits,
                          taut_error *error) {
    EachFits made = {
        .count = count,
        .summaries = NEW(arena, LevelSummary, count),
        .centres = arena_zeroed(arena, count, (layout->dense_count + 1) * sizeof(double)),
        .coefficients = arena_zeroed(arena, count, layout->count * sizeof(Dd)),
        .aliased = arena_zeroed(arena, count, layout->count),
        .present = NEW(arena, int32_t, count),
    };
    *fits = NEW_COPY(arena, EachFits, &made, 1);
    return arena_check(arena, error);
}

double level_leverage(const LevelFit *fit, size_t columns, const Entry *entries, size_t count) {
    if (!fit->whitener)
        return NAN; /* only least squares has leverages */
    double total = 0;
    for (size_t i = 0; i < columns; i++) {
        const double *row = fit->whitener + triangle(i);
        double along = 0;
        for (const Entry *entry = entries; entry < entries + count; entry++)
            along += entry->column <= i ? row[entry->column] * entry->value.high : 0;
        total += along * along;
    }
    return total;
}

static bool breaks_dependency(const LevelFit *fit, const Entry *entries, size_t count) {
    if (!fit->dependency || !fit->summary->has_dependency)
        return false;
    double breach = 0;
    for (size_t e = 0; e < count; e++)
        breach += fit->dependency[entries[e].column] * entries[e].value.high;
    return fabs(breach) > DEPENDENCY_TOLERANCE;
}

static Dd height_of(const LevelFit *fit, const Entry *entries, size_t count, Dd height) {
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        Dd coefficient = fit->coefficients[entry->column];
        if (fit->summary->precise)
            height = dd_add_product(height, coefficient, entry->value);
        else
            height.high += coefficient.high * entry->value.high;
    }
    return height;
}

/* What the row's levels add, of those that no fit saw. */
static double unseen_height(const LevelFit *fit, const Layout *layout, const Rows *rows,
                            size_t row) {
    const Design *design = rows->design;
    double height = 0;
    for (size_t b = 0; b < layout->block_count; b++) {
        const Block *block = &design->blocks[b];
        int32_t cell = rows->cells[block->grouping][row];
        if (cell != LEVEL_MISSING && layout_column_of(&layout->blocks[b], cell) == CELL_UNSEEN)
            height += unseen_coefficient(layout, fit->coefficients, design, b, cell).high *
                      (block->value == NO_INDEX ? 1 : rows->values[block->value].high[row]);
    }
    return height;
}

static double residual_of(const LevelFit *fit, Dd target, double centre, Dd height) {
    if (!fit->summary->precise)
        return (target.high - centre) - height.high;
    double residual = dd_subtract(dd_add(target, dd(-centre)), height).high;
    return fabs(residual) < PERFECT_FIT * (fabs(target.high) + fabs(centre)) ? 0 : residual;
}

/* `layout` has the centres of the fit. */
static double apply_level(const LevelFit *fit, const Layout *layout, const Rows *rows, size_t row,
                          EachOutput output, Dd height) {
    const Design *design = rows->design;
    Entry entries[MOST_EACH_COLUMNS];
    size_t count = 0;
    bool known = layout_row(layout, design, rows, row, entries, &count);
    if (!design->spec.impute && (!known || breaks_dependency(fit, entries, count)))
        return NAN;
    if (output == EACH_LEVERAGE)
        return level_leverage(fit, layout->count, entries, count);
    height = height_of(fit, entries, count, height);
    if (!known)
        height = dd_add(height, dd(unseen_height(fit, layout, rows, row)));
    double centre = fit->centres[layout->dense_count];
    return output == EACH_PREDICTION
               ? dd_add(height, dd(centre)).high
               : residual_of(fit, numbers_at(rows->values[layout->dense_count], row), centre,
                             height);
}

void each_apply(const EachFits *fits, const Layout *layout, const Rows *rows, EachOutput output,
                double *out) {
    LevelFit average = {.summary = &(LevelSummary){.precise = true},
                        .centres = layout->centres,
                        .coefficients = fits->average};
    Layout own = *layout;
    for (size_t row = 0; row < rows->count; row++) {
        out[row] = NAN;
        if (rows->each && level_outcome(fits, rows->each[row]) == LEVEL_FITTED) {
            LevelFit fit = level_fit(fits, layout, rows->each[row]);
            own.centres = fit.centres;
            out[row] = apply_level(&fit, &own, rows, row, output, dd(0));
        } else if (fits->average) {
            out[row] =
                apply_level(&average, layout, rows, row, output, fits->average[layout->count]);
        }
    }
}

taut_status each_fits_average(Arena *arena, const Layout *layout, EachFits *fits,
                              taut_error *error) {
    Dd *sums = fits->average = NEW(arena, Dd, layout->count + 1);
    TRY(arena_check(arena, error));
    double total = 0;
    for (int32_t code = 0; (size_t)code < fits->count; code++) {
        if (level_outcome(fits, code) != LEVEL_FITTED)
            continue;
        LevelFit fit = level_fit(fits, layout, code);
        Dd rows = dd((double)fit.summary->rows);
        Dd constant = dd(fit.centres[layout->dense_count]);
        for (size_t v = 0; v < layout->dense_count; v++)
            constant = dd_add_product(constant, fit.coefficients[layout->dense_columns[v]],
                                      dd(-fit.centres[v]));
        for (size_t j = 0; j <= layout->count; j++)
            sums[j] =
                dd_add_product(sums[j], j < layout->count ? fit.coefficients[j] : constant, rows);
        total += rows.high;
    }
    for (size_t j = 0; j <= layout->count; j++)
        sums[j] = dd_divide(sums[j], dd(total));
    return TAUT_OK;
}

void each_weigh_fitted(const EachFits *fits, const Rows *rows, Subset subset,
                       double weights[BATCH_ROWS]) {
    rows_weigh(rows, subset, weights);
    for (size_t row = 0; fits && row < rows->count; row++)
        weights[row] = level_outcome(fits, rows->each[row]) == LEVEL_FITTED ? weights[row] : 0;
}

void each_fits_transfer(Wire *wire, const Layout *layout, EachFits **fits) {
    bool present = *fits != NULL;
    WIRE(wire, present);
    if (!present || wire->copying || !wire_new(wire, fits, 1, sizeof **fits))
        return;
    EachFits *each = *fits;
    WIRE(wire, each->count);
    WIRE_ARRAY(wire, each->summaries, each->count);
    WIRE_ARRAY(wire, each->centres, each->count * (layout->dense_count + 1));
    WIRE_ARRAY(wire, each->coefficients, each->count * layout->count);
    WIRE_ARRAY(wire, each->aliased, each->count * layout->count);
    WIRE_ARRAY(wire, each->dependencies, each->count * layout->count);
    WIRE_ARRAY(wire, each->average, layout->count + 1);
    WIRE_ARRAY(wire, each->whiteners, each->count * triangle(layout->count));
}
