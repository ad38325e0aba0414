#include "design/cells.h"

#include "design/each.h"
#include "table/date.h"

typedef struct Lookup {
    LevelCache cache;
    int32_t *codes;
    size_t most_cached;
} Lookup;

/* One of the columns of codes that are crossed to make cells. */
typedef struct Crossed {
    const int32_t *codes;
    Levels *levels;
} Crossed;

/* A cache of all an absorbed factor's levels would take more memory than the rest of the fit. */
static Lookup lookup_new(Arena *arena) {
    enum { MOST_CACHED = 1 << 18 };
    return (Lookup){{.arena = arena}, NEW_RAW(arena, int32_t, BATCH_ROWS), MOST_CACHED};
}

/* For a key that the cache lacks. */
static taut_status intern(Lookup *lookup, LevelKey key, Levels *levels, Text label, size_t row,
                          taut_error *error) {
    TRY(levels_intern(levels, label, &lookup->codes[row], error));
    return lookup->cache.count < lookup->most_cached
               ? level_cache_add(&lookup->cache, key, lookup->codes[row], error)
               : TAUT_OK;
}

taut_status cell_finder_init(CellFinder *finder, const Design *design, Arena *arena,
                             taut_error *error) {
    size_t most_crossed = design->each.count;
    for (size_t g = 0; g < design_all_groupings(design); g++)
        most_crossed = size_max(most_crossed, design->groupings[g].factor_count);
    *finder = (CellFinder){
        .design = design,
        .arena = arena,
        .levels = NEW(arena, const int32_t *, design->factor_count),
        .cells = NEW(arena, const int32_t *, design_all_groupings(design)),
        .factor_lookups = NEW(arena, Lookup, design->factor_count),
        .grouping_lookups = NEW(arena, Lookup, design_all_groupings(design)),
        .category_lookup = NEW(arena, Lookup, 1),
        .each_lookup = NEW(arena, Lookup, 1),
        .crossed = NEW(arena, Crossed, most_crossed),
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
    if (design->each.count > 0) {
        *finder->each_lookup = lookup_new(arena);
        finder->each_lookup->most_cached = MOST_EACH_LEVELS;
    }
    return arena_check(arena, error);
}

static taut_status level_of_value(const Factor *factor, Lookup *lookup, double value, size_t row,
                                  taut_error *error) {
    if (factor->kind == FACTOR_CALENDAR) {
        if (isnan(value))
            return FAIL(error, TAUT_BAD_DATA, "%s meets a date that is out of range",
                        factor->label);
        lookup->codes[row] = (int32_t)value - factor->calendar->first;
        return TAUT_OK;
    }
    LevelKey key = {0};
    memcpy(&key.first, &value, sizeof value);
    if (level_cache_find(&lookup->cache, key, &lookup->codes[row]))
        return TAUT_OK;
    char digits[DECIMAL_CAPACITY];
    char date[DATE_CAPACITY];
    Text label = factor->kind == FACTOR_DATE ? date_write_iso(value, date)
                                             : level_label_of_number(dd(value), digits);
    return intern(lookup, key, factor->levels, label, row, error);
}

/* An empty label is a missing cell's. Its key is made to differ from that of the number 0. */
static taut_status level_of_label(const Factor *factor, Lookup *lookup, Text label, size_t row,
                                  taut_error *error) {
    LevelKey key = label.length > 0 ? level_key(label) : (LevelKey){0, 1};
    if (level_cache_find(&lookup->cache, key, &lookup->codes[row]))
        return TAUT_OK;
    return intern(lookup, key, factor->levels, label.length > 0 ? label : MISSING_LABEL, row,
                  error);
}

/* Four codes fit a key as they are. More than that are mixed in. */
static LevelKey key_of_codes(const Crossed *crossed, size_t count, size_t row) {
    LevelKey key = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t code = (uint32_t)crossed[i].codes[row];
        if (i >= 4)
            key = (LevelKey){hash_mix(key.first) + key.second, hash_mix(key.first ^ code)};
        else
            key = (LevelKey){key.first << 32 | code, key.second << 32 | key.first >> 32};
    }
    return key;
}

static Text label_of_codes(CellFinder *finder, size_t count, size_t row) {
    Buffer *label = &finder->label;
    label->length = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t code = finder->crossed[i].codes[row];
        Text part = code < 0 ? MISSING_LABEL : levels_label(finder->crossed[i].levels, code);
        buffer_add(label, i ? CELL_SEPARATOR : "");
        buffer_append(label, part.bytes, part.length);
    }
    return label->length > 0 ? (Text){label->bytes, label->length} : MISSING_LABEL;
}

/* Gives `lookup` each row's cell, in the first `count` of the finder's crossed columns. */
static taut_status cross(CellFinder *finder, size_t count, Levels *cells, Lookup *lookup,
                         const Rows *rows, taut_error *error) {
    for (size_t row = 0; row < rows->count; row++) {
        lookup->codes[row] = LEVEL_MISSING;
        if (isnan(rows->keys[row]))
            continue;
        LevelKey key = key_of_codes(finder->crossed, count, row);
        if (level_cache_find(&lookup->cache, key, &lookup->codes[row]))
            continue;
        Text label = label_of_codes(finder, count, row);
        TRY(arena_check(finder->arena, error));
        TRY(intern(lookup, key, cells, label, row, error));
    }
    return TAUT_OK;
}

/* The source's own codes serve, unless a missing one is to be a level. */
static taut_status take_codes(CellFinder *finder, size_t index, const Rows *rows,
                              taut_error *error) {
    const Factor *factor = &finder->design->factors[index];
    Lookup *lookup = &finder->factor_lookups[index];
    const int32_t *codes = finder->levels[index] = rows->batch->columns[factor->request].codes;
    if (!finder->design->spec.impute || !has_missing_code(codes, rows->count))
        return TAUT_OK;
    finder->levels[index] = memcpy(lookup->codes, codes, rows->count * sizeof *codes);
    for (size_t row = 0; row < rows->count; row++)
        if (codes[row] < 0 && !isnan(rows->keys[row]))
            TRY(level_of_label(factor, lookup, MISSING_LABEL, row, error));
    return TAUT_OK;
}

static taut_status find_levels(CellFinder *finder, size_t index, const Rows *rows,
                               taut_error *error) {
    const Factor *factor = &finder->design->factors[index];
    Lookup *lookup = &finder->factor_lookups[index];
    finder->levels[index] = lookup->codes;
    for (size_t row = 0; row < rows->count; row++) {
        lookup->codes[row] = LEVEL_MISSING;
        if (isnan(rows->keys[row]))
            continue;
        if (factor->kind == FACTOR_LABELS) {
            Text label = rows->batch->columns[factor->request].texts[row];
            TRY(level_of_label(factor, lookup, label, row, error));
            continue;
        }
        double value = rows->machine->slots[factor->slot].high[row];
        TRY(isnan(value) && machine_lacks_cell(rows->machine, factor->slot, row)
                ? level_of_label(factor, lookup, MISSING_LABEL, row, error)
                : level_of_value(factor, lookup, value, row, error));
    }
    return TAUT_OK;
}

static taut_status find_cells(CellFinder *finder, size_t index, const Rows *rows,
                              taut_error *error) {
    const Grouping *grouping = &finder->design->groupings[index];
    Lookup *lookup = &finder->grouping_lookups[index];
    finder->cells[index] = lookup->codes ? lookup->codes : finder->levels[grouping->factors[0]];
    if (!lookup->codes)
        return TAUT_OK;
    for (size_t i = 0; i < grouping->factor_count; i++) {
        size_t f = grouping->factors[i];
        finder->crossed[i] = (Crossed){finder->levels[f], finder->design->factors[f].levels};
    }
    return cross(finder, grouping->factor_count, grouping->cells, lookup, rows, error);
}

static taut_status find_each(CellFinder *finder, Rows *rows, taut_error *error) {
    const Design *design = finder->design;
    const EachColumns *each = &design->each;
    for (size_t i = 0; i < each->count; i++)
        finder->crossed[i] =
            (Crossed){rows->batch->columns[each->requests[i]].codes, each_column_levels(design, i)};
    rows->each = finder->crossed[0].codes;
    if (each->count == 1 && !(design->spec.impute && has_missing_code(rows->each, rows->count)))
        return TAUT_OK;
    rows->each = finder->each_lookup->codes;
    return cross(finder, each->count, each->levels, finder->each_lookup, rows, error);
}

/* Unlike a factor's levels, they may be missing in a usable row. */
static taut_status find_categories(CellFinder *finder, Rows *rows, taut_error *error) {
    const Factor *by = finder->design->by;
    Lookup *lookup = finder->category_lookup;
    rows->categories = lookup->codes ? lookup->codes : rows->batch->columns[by->request].codes;
    for (size_t row = 0; lookup->codes && row < rows->count; row++) {
        double value = rows->machine->slots[by->slot].high[row];
        lookup->codes[row] = LEVEL_MISSING;
        if (!isnan(rows->keys[row]) && isfinite(value))
            TRY(level_of_value(by, lookup, value, row, error));
    }
    return TAUT_OK;
}

taut_status cells_find(CellFinder *finder, Rows *rows, taut_error *error) {
    const Design *design = finder->design;
    if (design->each.count > 0)
        TRY(find_each(finder, rows, error));
    for (size_t f = 0; f < design->factor_count; f++)
        TRY(design->factors[f].kind == FACTOR_COLUMN ? take_codes(finder, f, rows, error)
                                                     : find_levels(finder, f, rows, error));
    for (size_t g = 0; g < design_all_groupings(design); g++)
        TRY(find_cells(finder, g, rows, error));
    return design->by ? find_categories(finder, rows, error) : TAUT_OK;
}
