#include "design/cells.h"

#include "table/date.h"

typedef struct Lookup {
    LevelCache cache;
    int32_t *codes;
} Lookup;

static Lookup lookup_new(Arena *arena) {
    return (Lookup){{.arena = arena}, NEW_RAW(arena, int32_t, BATCH_ROWS)};
}

/* A cache of an absorbed factor's levels would take more memory than all the rest. */
static taut_status remember(LevelCache *cache, LevelKey key, int32_t code, taut_error *error) {
    return cache->count < MOST_CATEGORIES ? level_cache_add(cache, key, code, error) : TAUT_OK;
}

taut_status cell_finder_init(CellFinder *finder, const Design *design, Arena *arena,
                             taut_error *error) {
    *finder = (CellFinder){
        .design = design,
        .arena = arena,
        .levels = NEW(arena, const int32_t *, design->factor_count),
        .cells = NEW(arena, const int32_t *, design_all_groupings(design)),
        .factor_lookups = NEW(arena, Lookup, design->factor_count),
        .grouping_lookups = NEW(arena, Lookup, design_all_groupings(design)),
        .category_lookup = NEW(arena, Lookup, 1),
        .label = {.arena = arena},
    };
    TRY(arena_check(arena, error));
    for (size_t f = 0; f < design->factor_count; f++)
        if (design->factors[f].kind != FACTOR_COLUMN || design->spec.impute)
            finder->factor_lookups[f] = lookup_new(arena);
    for (size_t g = 0; g < design_all_groupings(design); g++)
        if (design->groupings[g].factor_count > 1)
            finder->grouping_lookups[g] = lookup_new(arena);
    if (design->by && design->by->kind != FACTOR_COLUMN)
        *finder->category_lookup = lookup_new(arena);
    return arena_check(arena, error);
}

static taut_status level_of_value(const Factor *factor, LevelCache *cache, double value,
                                  int32_t *code, taut_error *error) {
    if (factor->kind == FACTOR_CALENDAR) {
        if (isnan(value))
            return FAIL(error, TAUT_BAD_DATA, "%s meets a date that is out of range",
                        factor->label);
        *code = (int32_t)value - factor->calendar->first;
        return TAUT_OK;
    }
    LevelKey key = {0};
    memcpy(&key.first, &value, sizeof value);
    if (level_cache_find(cache, key, code))
        return TAUT_OK;
    char digits[DECIMAL_CAPACITY];
    char date[DATE_CAPACITY];
    Text label = factor->kind == FACTOR_DATE ? date_write_iso(value, date)
                                             : level_label_of_number(dd(value), digits);
    TRY(levels_intern(factor->levels, label, code, error));
    return remember(cache, key, *code, error);
}

static taut_status level_of_label(const Factor *factor, LevelCache *cache, Text label,
                                  int32_t *code, taut_error *error) {
    LevelKey key = level_key(label);
    if (level_cache_find(cache, key, code))
        return TAUT_OK;
    TRY(levels_intern(factor->levels, label, code, error));
    return remember(cache, key, *code, error);
}

/* Its key is no number's, as that of an empty label would be 0's. */
static taut_status level_of_gap(const Factor *factor, LevelCache *cache, int32_t *code,
                                taut_error *error) {
    LevelKey key = {0, 1};
    if (level_cache_find(cache, key, code))
        return TAUT_OK;
    TRY(levels_intern(factor->levels, MISSING_LABEL, code, error));
    return remember(cache, key, *code, error);
}

/* Four codes fit a key as they are. More than that are mixed in. */
static LevelKey key_of_levels(const CellFinder *finder, const Grouping *grouping, size_t row) {
    LevelKey key = {0};
    for (size_t i = 0; i < grouping->factor_count; i++) {
        uint64_t code = (uint64_t)finder->levels[grouping->factors[i]][row];
        if (i >= 4)
            key = (LevelKey){hash_mix(key.first) + key.second, hash_mix(key.first ^ code)};
        else
            key = (LevelKey){key.first << 32 | code, key.second << 32 | key.first >> 32};
    }
    return key;
}

static taut_status cell_of_levels(CellFinder *finder, size_t index, size_t row, taut_error *error) {
    const Grouping *grouping = &finder->design->groupings[index];
    Lookup *lookup = &finder->grouping_lookups[index];
    LevelKey key = key_of_levels(finder, grouping, row);
    if (level_cache_find(&lookup->cache, key, &lookup->codes[row]))
        return TAUT_OK;
    finder->label.length = 0;
    for (size_t i = 0; i < grouping->factor_count; i++) {
        size_t f = grouping->factors[i];
        Text level = levels_label(finder->design->factors[f].levels, finder->levels[f][row]);
        buffer_add(&finder->label, i ? CELL_SEPARATOR : "");
        buffer_append(&finder->label, level.bytes, level.length);
    }
    TRY(arena_check(finder->arena, error));
    Text label = {finder->label.bytes, finder->label.length};
    TRY(levels_intern(grouping->cells, label, &lookup->codes[row], error));
    return remember(&lookup->cache, key, lookup->codes[row], error);
}

/* Unlike a factor's, they may be missing in a usable row. */
static taut_status find_categories(CellFinder *finder, const Machine *machine, const Batch *batch,
                                   const double *keys, taut_error *error) {
    const Factor *by = finder->design->by;
    Lookup *lookup = finder->category_lookup;
    finder->categories = lookup->codes ? lookup->codes : batch->columns[by->request].codes;
    for (size_t row = 0; lookup->codes && row < batch->rows; row++) {
        double value = machine->slots[by->slot].high[row];
        lookup->codes[row] = LEVEL_MISSING;
        if (!isnan(keys[row]) && isfinite(value))
            TRY(level_of_value(by, &lookup->cache, value, &lookup->codes[row], error));
    }
    return TAUT_OK;
}

/* The source's own codes serve, unless a missing one is to be a level. */
static taut_status take_codes(CellFinder *finder, size_t index, const Batch *batch,
                              const double *keys, taut_error *error) {
    const Factor *factor = &finder->design->factors[index];
    Lookup *lookup = &finder->factor_lookups[index];
    const int32_t *codes = finder->levels[index] = batch->columns[factor->request].codes;
    if (!finder->design->spec.impute || !has_missing_code(codes, batch->rows))
        return TAUT_OK;
    finder->levels[index] = memcpy(lookup->codes, codes, batch->rows * sizeof *codes);
    for (size_t row = 0; row < batch->rows; row++)
        if (codes[row] < 0 && !isnan(keys[row]))
            TRY(level_of_gap(factor, &lookup->cache, &lookup->codes[row], error));
    return TAUT_OK;
}

static taut_status find_levels(CellFinder *finder, size_t index, const Machine *machine,
                               const Batch *batch, const double *keys, taut_error *error) {
    const Factor *factor = &finder->design->factors[index];
    Lookup *lookup = &finder->factor_lookups[index];
    finder->levels[index] = lookup->codes;
    for (size_t row = 0; row < batch->rows; row++) {
        int32_t *code = &lookup->codes[row];
        *code = LEVEL_MISSING;
        if (isnan(keys[row]))
            continue;
        if (factor->kind == FACTOR_LABELS) {
            Text label = batch->columns[factor->request].texts[row];
            TRY(level_of_label(factor, &lookup->cache, label.length ? label : MISSING_LABEL, code,
                               error));
            continue;
        }
        double value = machine->slots[factor->slot].high[row];
        TRY(isnan(value) && machine_lacks_cell(machine, factor->slot, row)
                ? level_of_gap(factor, &lookup->cache, code, error)
                : level_of_value(factor, &lookup->cache, value, code, error));
    }
    return TAUT_OK;
}

taut_status cells_find(CellFinder *finder, const Machine *machine, const Batch *batch,
                       const double *keys, taut_error *error) {
    const Design *design = finder->design;
    for (size_t f = 0; f < design->factor_count; f++)
        TRY(design->factors[f].kind == FACTOR_COLUMN
                ? take_codes(finder, f, batch, keys, error)
                : find_levels(finder, f, machine, batch, keys, error));
    for (size_t g = 0; g < design_all_groupings(design); g++) {
        int32_t *codes = finder->grouping_lookups[g].codes;
        finder->cells[g] = codes ? codes : finder->levels[design->groupings[g].factors[0]];
        for (size_t row = 0; codes && row < batch->rows; row++) {
            codes[row] = LEVEL_MISSING;
            if (!isnan(keys[row]))
                TRY(cell_of_levels(finder, g, row, error));
        }
    }
    return design->by ? find_categories(finder, machine, batch, keys, error) : TAUT_OK;
}
