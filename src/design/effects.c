#include "design/effects.h"

size_t effects_level_count(const Effects *effects, size_t factor) {
    const LevelValues *table = &effects->values[factor];
    size_t count = 0;
    for (size_t code = 0; code < table->count; code++)
        count += isnan(table->values[code]) ? 0 : 1;
    return count;
}

static void transfer_tables(Wire *wire, const LevelValues **tables, size_t count) {
    bool present = *tables != NULL;
    WIRE(wire, present);
    if (!present || !WIRE_NEW(wire, *tables, count))
        return;
    for (LevelValues *table = (LevelValues *)*tables; table < *tables + count; table++) {
        WIRE(wire, table->count);
        WIRE_ARRAY(wire, table->values, table->count);
    }
}

void effects_transfer(Wire *wire, Effects *effects) {
    WIRE(wire, effects->factor_count);
    transfer_tables(wire, &effects->values, effects->factor_count);
    transfer_tables(wire, &effects->links, effects->factor_count);
}
