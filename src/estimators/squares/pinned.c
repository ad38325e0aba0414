#include "estimators/squares/pinned.h"

#include "estimators/squares/wald.h"

static size_t count_blocks(const Design *design, size_t grouping) {
    size_t count = 0;
    for (size_t b = 0; b < design->block_count; b++)
        count += design->blocks[b].grouping == grouping;
    return count;
}

/* How far a value varies, or 1 for an indicator. */
static double width_of(const Layout *layout, int value) {
    double width = value < 0 ? 0 : layout->ranges[value].greatest - layout->ranges[value].least;
    return width > 0 ? width : 1;
}

/* X's columns, and after them the constant, which a layout with absorbed effects lacks. */
static GramColumn column_or_constant(const Layout *layout, size_t column) {
    return column < layout->count ? normal_column(layout, column) : GRAM_CONSTANT;
}

/* Adds those columns' products with u to `pulls`, where u is the column that a reference cell would
 * have had. The multiple is an arbitrary one, so that several cells cannot cancel. */
static void add_reference(const SquaresFit *fit, GramColumn cell, Dd *pulls) {
    const Layout *layout = &fit->linear.layout;
    double chance = hash_to_unit(hash_number((uint64_t)cell.block, (uint64_t)cell.index));
    Dd multiple = dd((1 + chance) / width_of(layout, fit->view.design->blocks[cell.block].value));
    for (size_t j = 0; j <= layout->count; j++)
        pulls[j] = dd_add_product(pulls[j], multiple,
                                  gram_entry(fit->gram, column_or_constant(layout, j), cell));
}

/* Returns whether any of the block's pinned cells is a reference. */
static bool pin_block(const SquaresFit *fit, const NestingState *nesting, size_t block,
                      bool *pinned, Dd *pulls) {
    const BlockColumns *columns = &fit->linear.layout.blocks[block];
    size_t grouping = fit->view.design->blocks[block].grouping;
    int64_t own_coefficients = (int64_t)count_blocks(fit->view.design, grouping);
    bool any_reference = false;
    for (size_t cell = 0; cell < columns->cell_count; cell++) {
        int32_t column = columns->columns[cell];
        if (column == CELL_UNSEEN ||
            (fit->gram->counts[grouping][cell] > own_coefficients &&
             !(nesting && cell_is_nested(nesting, fit->view.design, grouping, cell))))
            continue;
        if (column >= 0 && !fit->solution.aliased[column]) {
            pinned[column] = true;
        } else if (column == CELL_IS_REFERENCE ||
                   fit->view.design->blocks[block].value == NO_INDEX) {
            add_reference(fit, (GramColumn){(int32_t)block, (int32_t)cell}, pulls);
            any_reference = true;
        }
    }
    return any_reference;
}

/* A number that is 0 or 1 everywhere but in one cluster is such a level in all but name. Where it
 * is 1, that cluster is its reference. */
static void pin_numbers(const SquaresFit *fit, const NestingState *nesting, bool *pinned) {
    const Design *design = fit->view.design;
    const Layout *layout = &fit->linear.layout;
    bool has_constant = layout->intercept || design->absorbed_count > 0;
    for (size_t v = 0; v < design->dense_count; v++) {
        size_t column = (size_t)layout->dense_columns[v];
        if (fit->solution.aliased[column])
            continue;
        bool is_reference = has_constant && departs_in_one_cluster(nesting, design, v, 1);
        pinned[column] |= is_reference || departs_in_one_cluster(nesting, design, v, 0);
        pinned[0] |= is_reference && layout->intercept;
    }
}

static taut_status regress(const MatrixWork *work, const SquaresFit *fit, const Dd *pulls,
                           double *slopes) {
    size_t count = fit->linear.layout.count;
    SparseRow row = sparse_row_new(work->arena, count);
    TRY(arena_check(work->arena, work->error));
    for (size_t j = 0; j < count; j++)
        sparse_row_append(&row, j, pulls[j]);
    Matrix product;
    TRY(inverse_times_rows(work, &fit->solution.inverse, (Sparse){&row, 1}, true, &product));
    for (size_t j = 0; j < count; j++)
        slopes[j] = matrix_get(&product, j, 0).high;
    return TAUT_OK;
}

/* The fit's inverse is that of the columns less their effects, so this regresses on the plain ones.
 * Those that the effects make aliased then pass their slopes on to the columns that they follow. */
static taut_status regress_beside_effects(const MatrixWork *work, const SquaresFit *fit,
                                          const Dd *pulls, double *slopes) {
    const double accuracy = 0x1p-46;
    const Layout *layout = &fit->linear.layout;
    size_t count = layout->count + 1;
    Matrix products;
    TRY(matrix_new(work->arena, count + 1, count + 1, true, &products, work->error));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix_set(&products, i, j,
                       gram_entry(fit->gram, column_or_constant(layout, i),
                                  column_or_constant(layout, j)));
        matrix_set(&products, count, i, pulls[i]);
    }
    LeastSquares plain;
    TRY(solve_products(work, &products, count, accuracy, true, &plain));
    for (size_t j = 0; j < layout->count; j++) {
        const SparseRow *terms = &fit->solution.dependencies[j];
        slopes[j] += fit->solution.aliased[j] ? 0 : plain.coefficients[j].high;
        for (size_t e = 0; e < terms->count; e++)
            slopes[terms->columns[e]] += terms->values.high[e] * plain.coefficients[j].high;
    }
    return TAUT_OK;
}

/* A column without an estimate of its own is a combination of those with one, and regressing it on
 * them shows which. */
taut_status find_pinned(const SquaresFit *fit, const NestingState *nesting, Arena *scratch,
                        bool *pinned, taut_error *error) {
    const double rounding = 1e-6;
    const Design *design = fit->view.design;
    const Layout *layout = &fit->linear.layout;
    Dd *pulls = NEW(scratch, Dd, layout->count + 1);
    double *slopes = NEW(scratch, double, layout->count);
    TRY(arena_check(scratch, error));
    if (nesting)
        pin_numbers(fit, nesting, pinned);
    bool any_reference = false;
    for (size_t b = 0; b < layout->block_count; b++)
        any_reference |= pin_block(fit, nesting, b, pinned, pulls);
    if (!any_reference)
        return TAUT_OK;
    MatrixWork work = {scratch, NULL, error};
    TRY((design->absorbed_count ? regress_beside_effects : regress)(&work, fit, pulls, slopes));
    for (size_t j = 0; j < layout->count; j++)
        pinned[j] |= fabs(slopes[j]) * width_of(layout, layout_value(layout, design, j)) > rounding;
    return TAUT_OK;
}
