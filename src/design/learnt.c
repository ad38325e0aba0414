#include "design/learnt.h"

#include "design/order.h"

taut_status learnt_init(Arena *arena, const Design *design, Learnt *learnt, taut_error *error) {
    const Program *program = &design->program;
    size_t groupings = design->spec.impute ? design->grouping_count : 0;
    *learnt = (Learnt){
        .fills = NEW(arena, Fill, program->imputed_count),
        .fill_count = program->imputed_count,
        .knots = NEW(arena, double, program->knot_count),
        .knot_count = program->knot_count,
        .groupings = NEW(arena, CellShares, groupings),
        .grouping_count = groupings,
    };
    return arena_check(arena, error);
}

/* Sums are in double-double, so that the order of the codes does not show in them. */
static void share_levels(Arena *arena, const Design *design, const Grouping *grouping,
                         size_t position, CellShares *cells) {
    Dd *totals = NEW(arena, Dd, levels_count(design->factors[grouping->factors[position]].levels));
    for (size_t cell = 0; totals && cell < cells->count; cell++) {
        if (cells->shares[cell] == 0)
            continue;
        int32_t code = level_in_cell(design, grouping, (int32_t)cell, position);
        cells->levels[cell * cells->factor_count + position].code = code;
        totals[code] = dd_add(totals[code], dd(cells->shares[cell]));
    }
    for (size_t cell = 0; totals && cell < cells->count; cell++) {
        CellLevel *level = &cells->levels[cell * cells->factor_count + position];
        level->share = totals[level->code].high;
    }
}

taut_status learnt_cross_shares(Arena *arena, const Design *design, Learnt *learnt,
                                taut_error *error) {
    for (size_t g = 0; g < learnt->grouping_count; g++) {
        CellShares *cells = &learnt->groupings[g];
        cells->factor_count = design->groupings[g].factor_count;
        if (cells->factor_count > 1)
            cells->levels = NEW(arena, CellLevel, cells->count * cells->factor_count);
        for (size_t position = 0; cells->levels && position < cells->factor_count; position++)
            share_levels(arena, design, &design->groupings[g], position, cells);
    }
    return arena_check(arena, error);
}

void learnt_transfer(Wire *wire, const Learnt **learnt) {
    bool present = *learnt != NULL;
    WIRE(wire, present);
    if (!present || !wire_new(wire, learnt, 1, sizeof **learnt))
        return;
    Learnt *own = (Learnt *)*learnt;
    WIRE(wire, own->fill_count);
    WIRE_ARRAY(wire, own->fills, own->fill_count);
    WIRE(wire, own->knot_count);
    WIRE_ARRAY(wire, own->knots, own->knot_count);
    WIRE(wire, own->grouping_count);
    if (!WIRE_NEW(wire, own->groupings, own->grouping_count))
        return;
    for (CellShares *cells = own->groupings; cells < own->groupings + own->grouping_count;
         cells++) {
        WIRE(wire, cells->count);
        WIRE(wire, cells->factor_count);
        WIRE_ARRAY(wire, cells->shares, cells->count);
        WIRE_ARRAY(wire, cells->levels, cells->count * cells->factor_count);
    }
}
