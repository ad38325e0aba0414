/* Building a design whose codes mean what another's do, in this process or another. */
#include "design/each.h"

Levels *design_dictionary(const Design *design, size_t index) {
    if (index < design->factor_count)
        return design->factors[index].levels;
    size_t next = design->factor_count;
    for (size_t g = 0; g < design_all_groupings(design); g++)
        if (design->groupings[g].factor_count > 1 && next++ == index)
            return design->groupings[g].cells;
    for (size_t i = 0; i < design->each.count; i++)
        if (next++ == index)
            return each_column_levels(design, i);
    if (design->each.count > 1 && next++ == index)
        return design->each.levels;
    return design->by && next == index ? design->by->levels : NULL;
}

/* Only once the fitted levels have their codes, since it also makes true and TRUE one level. */
static void tolerate_new_levels(const Design *design) {
    for (size_t f = 0; f < design->factor_count; f++)
        levels_tolerate_overflow(design->factors[f].levels);
    for (size_t g = 0; g < design_all_groupings(design); g++)
        levels_tolerate_overflow(design->groupings[g].cells);
    for (size_t i = 0; i < design->each.count; i++)
        levels_tolerate_overflow(each_column_levels(design, i));
    if (design->each.count > 0)
        levels_tolerate_overflow(design->each.levels);
}

static taut_status adopt_levels(Levels *levels, Levels *known, taut_error *error) {
    int32_t code = 0;
    for (size_t i = 0, count = levels_count(known); i < count; i++)
        TRY(levels_intern(levels, levels_label(known, (int32_t)i), &code, error));
    return TAUT_OK;
}

taut_status design_apply(Arena *arena, const Design *fitted, DesignSpec spec, const Design **design,
                         taut_error *error) {
    spec.formula = fitted->spec.formula;
    spec.dot = fitted->spec.dot;
    spec.each = fitted->spec.each;
    spec.time = spec.time ? spec.time : design_own_time(fitted);
    spec.series = spec.series ? spec.series : design_own_series(fitted);
    spec.formula_in_utc = fitted->spec.formula_in_utc;
    spec.impute = fitted->spec.impute;
    spec.indicators = fitted->spec.indicators;
    spec.applied = true;
    TRY(design_build((DesignSite){.arena = arena}, &spec, design, error));
    for (size_t f = 0; f < fitted->factor_count; f++)
        TRY(adopt_levels((*design)->factors[f].levels, fitted->factors[f].levels, error));
    for (size_t g = 0; g < design_all_groupings(fitted); g++)
        if (fitted->groupings[g].factor_count > 1)
            TRY(adopt_levels((*design)->groupings[g].cells, fitted->groupings[g].cells, error));
    for (size_t i = 0; i < fitted->each.count; i++)
        TRY(adopt_levels(each_column_levels(*design, i), each_column_levels(fitted, i), error));
    if (fitted->each.count > 1)
        TRY(adopt_levels((*design)->each.levels, fitted->each.levels, error));
    tolerate_new_levels(*design);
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

static void transfer_key(Wire *wire, KeySpec *key) {
    WIRE(wire, key->kind);
    wire_string(wire, &key->column);
    WIRE(wire, key->seed);
    WIRE(wire, key->origin);
    WIRE(wire, key->optional);
}

static void transfer_spec(Wire *wire, DesignSpec *spec) {
    schema_transfer(wire, &spec->schema);
    transfer_names(wire, &spec->dot);
    transfer_names(wire, &spec->indicators);
    const char **strings[] = {&spec->formula, &spec->where,   &spec->weights, &spec->time,
                              &spec->series,  &spec->cluster, &spec->by,      &spec->each};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        wire_string(wire, strings[i]);
    transfer_key(wire, &spec->key);
    transfer_key(wire, &spec->second_key);
    WIRE(wire, spec->trained_columns);
    WIRE(wire, spec->clusters_are_times);
    WIRE(wire, spec->applied);
    WIRE(wire, spec->predicting);
    WIRE(wire, spec->refuse_missing);
    WIRE(wire, spec->impute);
    WIRE(wire, spec->formula_in_utc);
}

taut_status design_transfer(Wire *wire, const Design **design, taut_error *error) {
    DesignSpec spec = wire->reading ? (DesignSpec){0} : (*design)->spec;
    transfer_spec(wire, &spec);
    TRY(wire_check(wire, error));
    if (wire->reading)
        TRY(design_build((DesignSite){.arena = wire->arena}, &spec, design, error));
    Levels *levels = NULL;
    for (size_t i = 0; (levels = design_dictionary(*design, i)); i++)
        TRY(levels_transfer(wire, levels, 0, error));
    if (wire->reading && spec.applied)
        tolerate_new_levels(*design);
    return wire_check(wire, error);
}
