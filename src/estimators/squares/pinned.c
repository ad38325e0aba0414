#include "estimators/squares/pinned.h"

#include "model/covariance.h"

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

/* Adds X'W u to `pulls`, where u is the column that a reference cell would have had. The multiple
 * is an arbitrary one, so that several cells cannot cancel. */
static void add_reference(const SquaresFit *fit, GramColumn cell, Dd *pulls) {
    const Layout *layout = &fit->linear.layout;
    double chance = hash_to_unit(hash_number((uint64_t)cell.block, (uint64_t)cell.index));
    Dd multiple = dd((1 + chance) / width_of(layout, fit->view.design->blocks[cell.block].value));
    for (size_t j = 0; j < layout->count; j++)
        pulls[j] = dd_add_product(pulls[j], multiple,
                                  gram_entry(fit->gram, normal_column(layout, j), cell));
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

/* A column without an estimate of its own is a combination of those with one, and regressing it on
 * them shows which. */
taut_status find_pinned(const SquaresFit *fit, const NestingState *nesting, Arena *scratch,
                        bool *pinned, taut_error *error) {
    const double rounding = 1e-6;
    const Layout *layout = &fit->linear.layout;
    Dd *pulls = NEW(scratch, Dd, layout->count);
    TRY(arena_check(scratch, error));
    bool any_reference = false;
    for (size_t b = 0; b < layout->block_count; b++)
        any_reference |= pin_block(fit, nesting, b, pinned, pulls);
    if (!any_reference)
        return TAUT_OK;
    SparseRow row = sparse_row_new(scratch, layout->count);
    TRY(arena_check(scratch, error));
    for (size_t j = 0; j < layout->count; j++)
        sparse_row_append(&row, j, pulls[j]);
    Matrix slopes;
    TRY(inverse_times_rows(&(Workspace){scratch, NULL, error}, &fit->solution.inverse,
                           (Sparse){&row, 1}, true, &slopes));
    for (size_t j = 0; j < layout->count; j++)
        pinned[j] |= fabs(matrix_get(&slopes, j, 0).high) *
                         width_of(layout, layout_value(layout, fit->view.design, j)) >
                     rounding;
    return TAUT_OK;
}
