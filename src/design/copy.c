/* Giving one design what another has learnt from the rows, in this process or another. */
#include "design/design.h"

Levels *design_dictionary(const Design *design, size_t index) {
    if (index < design->factor_count)
        return design->factors[index].levels;
    size_t next = design->factor_count;
    for (size_t g = 0; g < design->grouping_count; g++)
        if (design->groupings[g].factor_count > 1 && next++ == index)
            return design->groupings[g].cells;
    return design->by != NO_INDEX && next == index ? design->program.requests[design->by].levels
                                                   : NULL;
}

static taut_status adopt_levels(Levels *levels, Levels *known, taut_error *error) {
    int32_t code = 0;
    for (size_t i = 0, count = levels_count(known); i < count; i++)
        TRY(levels_intern(levels, levels_label(known, (int32_t)i), &code, error));
    return TAUT_OK;
}

void design_stop_learning(Design *design) {
    design->learnt = true;
    for (size_t f = 0; f < design->factor_count; f++)
        levels_tolerate_overflow(design->factors[f].levels);
    for (size_t g = 0; g < design->grouping_count; g++)
        levels_tolerate_overflow(design->groupings[g].cells);
}

taut_status design_adopt(Design *design, const Design *fitted, taut_error *error) {
    for (size_t v = 0; v < design->value_count; v++)
        design->values[v].scale = fitted->values[v].scale;
    for (size_t f = 0; f < design->factor_count; f++)
        TRY(adopt_levels(design->factors[f].levels, fitted->factors[f].levels, error));
    for (size_t g = 0; g < design->grouping_count; g++)
        if (design->groupings[g].factor_count > 1)
            TRY(adopt_levels(design->groupings[g].cells, fitted->groupings[g].cells, error));
    design_stop_learning(design);
    return TAUT_OK;
}

static void transfer_names(Wire *wire, Names *names) {
    bool present = names->items != NULL;
    WIRE(wire, present);
    WIRE(wire, names->count);
    if (present && WIRE_NEW(wire, names->items, names->count))
        for (size_t i = 0; i < names->count; i++)
            wire_string(wire, &names->items[i]);
}

static void transfer_spec(Wire *wire, DesignSpec *spec) {
    transfer_names(wire, &spec->formulas);
    schema_transfer(wire, &spec->schema);
    transfer_names(wire, &spec->dot);
    const char **strings[] = {&spec->where, &spec->weights, &spec->cluster, &spec->by,
                              &spec->key.column};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        wire_string(wire, strings[i]);
    WIRE(wire, spec->key.kind);
    WIRE(wire, spec->key.seed);
    WIRE(wire, spec->predicting);
    WIRE(wire, spec->refuse_missing);
    WIRE(wire, spec->formulas_in_utc);
}

taut_status design_transfer(Wire *wire, Design **design, taut_error *error) {
    DesignSpec spec = wire->reading ? (DesignSpec){0} : (*design)->spec;
    transfer_spec(wire, &spec);
    TRY(wire_check(wire, error));
    if (wire->reading)
        TRY(design_build(wire->arena, &spec, NULL, design, error));
    WIRE(wire, (*design)->learnt);
    if (wire->reading && (*design)->learnt)
        design_stop_learning(*design);
    for (size_t v = 0; v < (*design)->value_count; v++)
        WIRE(wire, (*design)->values[v].scale);
    Levels *levels = NULL;
    for (size_t i = 0; (levels = design_dictionary(*design, i)); i++)
        TRY(levels_transfer(wire, levels, 0, error));
    return wire_check(wire, error);
}
