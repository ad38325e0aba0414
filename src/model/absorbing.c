#include "model/absorbing.h"

#include "model/loader.h"

#include <stdlib.h>

/* ---- Saving --------------------------------------------------------------------------------- */

typedef struct {
    Text label;
    int32_t code;
} SavedLevel;

static int compare_levels(const void *a, const void *b) {
    return text_compare(((const SavedLevel *)a)->label, ((const SavedLevel *)b)->label);
}

static void write_values(JsonWriter *json, const char *key, const LevelValues *table,
                         const SavedLevel *levels, size_t count) {
    write_open(json, key, '[', ON_ONE_LINE);
    for (size_t i = 0; i < count; i++)
        write_number(json, NULL, level_value(table, levels[i].code));
    write_close(json, ']');
}

/* The levels are sorted, since codes differ from run to run. */
static void write_factor(JsonWriter *json, const taut_model *model, size_t factor,
                         SavedLevel *levels) {
    const Grouping *grouping = design_absorbed(model->design, factor);
    const Effects *effects = &model->predictor.linear.effects;
    size_t count = 0;
    for (int32_t code = 0; (size_t)code < effects->values[factor].count; code++)
        if (!isnan(effects->values[factor].values[code]))
            levels[count++] = (SavedLevel){levels_label(grouping->cells, code), code};
    qsort(levels, count, sizeof *levels, compare_levels);
    write_text(json, "name", text_of(grouping->label));
    write_open(json, "levels", '[', ON_ONE_LINE);
    for (size_t i = 0; i < count; i++)
        for (Text part; text_split(&levels[i].label, *CELL_SEPARATOR, &part);)
            write_text(json, NULL, part);
    write_close(json, ']');
    write_values(json, "effects", &effects->values[factor], levels, count);
    if (effects->links)
        write_values(json, "links", &effects->links[factor], levels, count);
}

taut_status effects_write(JsonWriter *json, const taut_model *model) {
    const Effects *effects = &model->predictor.linear.effects;
    if (effects->factor_count == 0)
        return TAUT_OK;
    size_t most = 0;
    for (size_t f = 0; f < effects->factor_count; f++)
        most = size_max(most, effects->values[f].count);
    SavedLevel *levels = NEW_RAW(json->pending.arena, SavedLevel, most);
    TRY(arena_check(json->pending.arena, json->error));
    JSON_OBJECTS (json, "absorbed", f, effects->factor_count)
        write_factor(json, model, f, levels);
    return TAUT_OK;
}

/* ---- Loading -------------------------------------------------------------------------------- */

/* The saved levels' codes. A dictionary may be shared, so they need not count up from 0. */
static taut_status read_levels(const Loader *loader, const Grouping *grouping, const json_t *labels,
                               int32_t *codes, size_t count) {
    if (count == 0 || json_array_size(labels) != count * grouping->factor_count)
        return DAMAGED(loader, "absorbed");
    Buffer joined = {.arena = loader->arena};
    for (size_t i = 0; i < count; i++)
        TRY(load_cell(loader, grouping, labels, i * grouping->factor_count, &joined, &codes[i]));
    return TAUT_OK;
}

static taut_status read_values(const Loader *loader, const json_t *list, const int32_t *codes,
                               size_t count, LevelValues *table) {
    table->values = NEW_RAW(loader->arena, double, table->count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t code = 0; code < table->count; code++)
        table->values[code] = NAN;
    for (size_t i = 0; i < count; i++)
        if (!isnan(table->values[codes[i]]) ||
            !read_number(json_array_get(list, i), &table->values[codes[i]]))
            return DAMAGED(loader, "absorbed");
    return json_array_size(list) == count ? TAUT_OK : DAMAGED(loader, "absorbed");
}

/* `links` is NULL if the model has none. */
static taut_status read_factor(const Loader *loader, const json_t *item, const Grouping *grouping,
                               LevelValues *values, LevelValues *links) {
    const json_t *effects = json_object_get(item, "effects");
    if (!is_named(item, grouping->label) || !json_object_get(item, "links") != !links)
        return DAMAGED(loader, "absorbed");
    size_t count = json_array_size(effects);
    int32_t *codes = NEW_RAW(loader->arena, int32_t, count);
    TRY(arena_check(loader->arena, loader->error));
    TRY(read_levels(loader, grouping, json_object_get(item, "levels"), codes, count));
    values->count = levels_count(grouping->cells);
    TRY(read_values(loader, effects, codes, count, values));
    if (!links)
        return TAUT_OK;
    links->count = values->count;
    return read_values(loader, json_object_get(item, "links"), codes, count, links);
}

taut_status load_effects(const Loader *loader) {
    const json_t *items = json_object_get(loader->document, "absorbed");
    size_t count = loader->design->absorbed_count;
    if (json_array_size(items) != count ||
        (count > 0) != (loader->model->loss.estimator == &ABSORBED) ||
        (count > 0 && (loader->design->each.count > 0 || loader->design->spec.impute)))
        return DAMAGED(loader, "absorbed");
    if (count == 0)
        return TAUT_OK;
    LevelValues *values = NEW(loader->arena, LevelValues, count);
    LevelValues *links = json_object_get(json_array_get(items, 0), "links")
                             ? NEW(loader->arena, LevelValues, count)
                             : NULL;
    TRY(arena_check(loader->arena, loader->error));
    for (size_t f = 0; f < count; f++)
        TRY(read_factor(loader, json_array_get(items, f), design_absorbed(loader->design, f),
                        &values[f], links ? &links[f] : NULL));
    loader->model->predictor.linear.effects = (Effects){count, values, links};
    return TAUT_OK;
}
