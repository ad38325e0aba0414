#include "design/guesses.h"

#include "design/order.h"

/* ---- Levels --------------------------------------------------------------------------------- */

/* A term with more factors than this has too many cells for any to be told from the average. */
enum { MOST_MATCHED = 16 };

/* The seen cells that stand for an unseen one. */
typedef struct {
    const CellShares *cells;
    bool matching;               /* otherwise they all do, each by its share */
    int32_t codes[MOST_MATCHED]; /* that they must have; LEVEL_MISSING for a new level */
    double total;                /* of their weights */
} StandIns;

/* A new level takes each old one by its share of all the rows, in every term alike. The prediction
 * then does not depend on which level is the reference. */
static double weight_of(const StandIns *stand_ins, size_t cell) {
    const CellShares *cells = stand_ins->cells;
    if (!stand_ins->matching || cells->shares[cell] == 0)
        return cells->shares[cell];
    double weight = 1;
    for (size_t i = 0; i < cells->factor_count; i++) {
        CellLevel level = cells->levels[cell * cells->factor_count + i];
        int32_t code = stand_ins->codes[i];
        weight *= code == LEVEL_MISSING ? level.share : code == level.code;
    }
    return weight;
}

static bool level_was_seen(const CellShares *cells, size_t position, int32_t code) {
    for (size_t cell = 0; cell < cells->count; cell++)
        if (cells->shares[cell] > 0 &&
            cells->levels[cell * cells->factor_count + position].code == code)
            return true;
    return false;
}

static StandIns find_stand_ins(const Layout *layout, const Design *design, size_t grouping,
                               int32_t unseen) {
    const CellShares *cells = &layout->learnt->groupings[grouping];
    StandIns all = {.cells = cells, .total = 1};
    if (!cells->levels || cells->factor_count > MOST_MATCHED || unseen == LEVEL_MISSING)
        return all;
    StandIns alike = {.cells = cells, .matching = true};
    for (size_t i = 0; i < cells->factor_count; i++) {
        int32_t code = level_in_cell(design, &design->groupings[grouping], unseen, i);
        alike.codes[i] = level_was_seen(cells, i, code) ? code : LEVEL_MISSING;
    }
    Dd total = dd(0);
    for (size_t cell = 0; cell < cells->count; cell++)
        total = dd_add(total, dd(weight_of(&alike, cell)));
    alike.total = total.high;
    return alike.total > 0 ? alike : all;
}

static Dd coefficient_of(const Layout *layout, const Dd *coefficients, size_t block, size_t cell) {
    int32_t column = layout_column_of(&layout->blocks[block], (int32_t)cell);
    return column < 0 ? dd(0) : coefficients[column];
}

/* Sums are in double-double, so that the order of the codes does not show in them. */
Dd unseen_coefficient(const Layout *layout, const Dd *coefficients, const Design *design,
                      size_t block, int32_t cell) {
    StandIns stand_ins = find_stand_ins(layout, design, design->blocks[block].grouping, cell);
    Dd sum = dd(0);
    for (size_t seen = 0; seen < stand_ins.cells->count; seen++)
        sum = dd_add_product(sum, coefficient_of(layout, coefficients, block, seen),
                             dd(weight_of(&stand_ins, seen)));
    return dd(sum.high / stand_ins.total);
}

int32_t commonest_column(const Layout *layout, const Design *design, size_t block) {
    const CellShares *cells = &layout->learnt->groupings[design->blocks[block].grouping];
    int32_t commonest = CELL_IS_REFERENCE;
    double most = 0;
    for (size_t cell = 0; cell < cells->count; cell++) {
        int32_t column = layout_column_of(&layout->blocks[block], (int32_t)cell);
        double share = cells->shares[cell];
        if (share > most || (share == most && share > 0 && column < commonest)) {
            commonest = column;
            most = share;
        }
    }
    return commonest;
}

/* ---- Variances ------------------------------------------------------------------------------ */

typedef struct {
    const Layout *layout;
    const Dd *coefficients;
    const Rows *rows;
    size_t row;
} Guessed;

/* What the grouping's terms would add to the prediction, if the row were in that cell. */
static double effect_in_cell(const Guessed *guessed, size_t grouping, size_t cell) {
    const Design *design = guessed->rows->design;
    double effect = 0;
    for (size_t b = 0; b < design->block_count; b++) {
        int value = design->blocks[b].value;
        if (design->blocks[b].grouping == grouping)
            effect += coefficient_of(guessed->layout, guessed->coefficients, b, cell).high *
                      (value == NO_INDEX ? 1 : guessed->rows->values[value].high[guessed->row]);
    }
    return effect;
}

static double variance_of_cell(const Guessed *guessed, size_t grouping) {
    const CellShares *cells = &guessed->layout->learnt->groupings[grouping];
    int32_t own = guessed->rows->cells[grouping][guessed->row];
    if (cell_has_share(cells, own))
        return 0;
    StandIns stand_ins = find_stand_ins(guessed->layout, guessed->rows->design, grouping, own);
    Dd weights = dd(0);
    Dd sum = dd(0);
    Dd squares = dd(0);
    for (size_t cell = 0; cell < cells->count; cell++) {
        Dd weight = dd(weight_of(&stand_ins, cell));
        Dd effect = dd(weight.high > 0 ? effect_in_cell(guessed, grouping, cell) : 0);
        weights = dd_add(weights, weight);
        sum = dd_add_product(sum, effect, weight);
        squares = dd_add_product(squares, dd_multiply(effect, effect), weight);
    }
    Dd spread = dd_subtract(squares, dd_multiply(sum, dd_divide(sum, weights)));
    return fmax(spread.high / weights.high, 0);
}

static double change_of_value(const Guessed *guessed, size_t value, Supposition supposition) {
    const Machine *machine = guessed->rows->machine;
    Slot slot = guessed->rows->design->values[value].slot;
    return (machine_suppose(machine, supposition, slot) - machine->slots[slot].high[guessed->row]) *
           value_scale(guessed->layout->scales, value);
}

static double change_of_prediction(const Guessed *guessed, Supposition supposition) {
    const Layout *layout = guessed->layout;
    const Design *design = guessed->rows->design;
    double change = 0;
    for (size_t v = 0; v < layout->dense_count; v++)
        change += guessed->coefficients[layout->dense_columns[v]].high *
                  change_of_value(guessed, v, supposition);
    for (size_t b = 0; b < layout->block_count; b++) {
        const Block *block = &design->blocks[b];
        if (block->value == NO_INDEX)
            continue;
        int32_t cell = guessed->rows->cells[block->grouping][guessed->row];
        Dd slope = layout_column_of(&layout->blocks[b], cell) == CELL_UNSEEN
                       ? unseen_coefficient(layout, guessed->coefficients, design, b, cell)
                       : coefficient_of(layout, guessed->coefficients, b, (size_t)cell);
        change += slope.high * change_of_value(guessed, (size_t)block->value, supposition);
    }
    return change;
}

/* The number is tried one standard deviation to each side, which is exact for a straight line. */
static double variance_of_number(const Guessed *guessed, size_t index) {
    const Machine *machine = guessed->rows->machine;
    if (!isnan(machine->slots[machine->program->imputed[index].slot].high[guessed->row]))
        return 0;
    Fill fill = guessed->layout->learnt->fills[index];
    double up =
        change_of_prediction(guessed, (Supposition){guessed->row, index, fill.mean + fill.sd});
    double down =
        change_of_prediction(guessed, (Supposition){guessed->row, index, fill.mean - fill.sd});
    return (up * up + down * down) / 2;
}

double guess_variance(const Layout *layout, const Dd *coefficients, const Rows *rows, size_t row) {
    if (!layout->learnt)
        return 0;
    Guessed guessed = {layout, coefficients, rows, row};
    double variance = 0;
    for (size_t i = 0; i < layout->learnt->fill_count; i++)
        variance += variance_of_number(&guessed, i);
    for (size_t g = 0; g < layout->learnt->grouping_count; g++)
        variance += variance_of_cell(&guessed, g);
    return variance;
}
