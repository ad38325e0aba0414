/* Building a saved model's design and layout again, from its columns, formula and levels. */
#include "model/loader.h"
#include "model/saved_each.h"
#include "model/saved_learnt.h"

/* A list that is absent is empty. */
static taut_status read_strings(const Loader *loader, const json_t *object, const char *key,
                                Names *strings) {
    const json_t *list = json_object_get(object, key);
    *strings =
        (Names){NEW(loader->arena, const char *, json_array_size(list)), json_array_size(list)};
    TRY(arena_check(loader->arena, loader->error));
    for (size_t i = 0; i < strings->count; i++)
        if (!(strings->items[i] = json_string_value(json_array_get(list, i))))
            return DAMAGED(loader, key);
    return !list || json_is_array(list) ? TAUT_OK : DAMAGED(loader, key);
}

static taut_status read_column(const Loader *loader, const json_t *item, ColumnInfo *column) {
    column->name = json_string_value(json_object_get(item, "name"));
    const char *type = json_string_value(json_object_get(item, "type"));
    if (!column->name || !type)
        return DAMAGED(loader, "columns");
    while (column->type < COLUMN_EMPTY && strcmp(type, column_type_name(column->type)) != 0)
        column->type++;
    if (strcmp(type, column_type_name(column->type)) != 0)
        return DAMAGED(loader, "columns");
    Names strings;
    TRY(read_strings(loader, item, "written", &strings));
    for (size_t i = 0; i < strings.count; i++)
        if (!convention_read(loader->arena, strings.items[i], &column->convention))
            return loader->arena->failed ? FAIL_MEMORY(loader->error) : DAMAGED(loader, "written");
    TRY(read_strings(loader, item, "categories", &strings));
    column->categories = strings.items;
    column->category_count = strings.count;
    return TAUT_OK;
}

static taut_status read_schema(const Loader *loader, Schema *schema) {
    const json_t *columns = json_object_get(loader->document, "columns");
    if (json_array_size(columns) > 4 * (size_t)MOST_DESIGN_COLUMNS)
        return DAMAGED(loader, "columns");
    schema->count = json_array_size(columns);
    schema->columns = NEW(loader->arena, ColumnInfo, schema->count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t c = 0; c < schema->count; c++)
        TRY(read_column(loader, json_array_get(columns, c), &schema->columns[c]));
    return TAUT_OK;
}

static taut_status read_optional_text(const Loader *loader, const char *name, const char **text) {
    const json_t *json = json_object_get(loader->document, name);
    *text = json_string_value(json);
    return json && !*text ? DAMAGED(loader, name) : TAUT_OK;
}

static taut_status read_design(Loader *loader) {
    const char *formula = json_string_value(json_object_get(loader->document, "formula"));
    const json_t *in_utc = json_object_get(loader->document, "in_utc");
    DesignSpec spec = {
        .formula = formula,
        .each = each_read_columns(loader->document),
        .impute = json_is_true(json_object_get(loader->document, "impute")),
        .formula_in_utc = json_integer_value(json_object_get(loader->document, "format")) == 1 ||
                          json_is_true(in_utc),
    };
    TRY(read_schema(loader, &spec.schema));
    if (in_utc && !json_is_boolean(in_utc))
        return DAMAGED(loader, "in_utc");
    TRY(read_optional_text(loader, "weights", &spec.weights));
    TRY(read_optional_text(loader, "time", &spec.time));
    TRY(read_optional_text(loader, "series", &spec.series));
    TRY(read_strings(loader, loader->document, "dot", &spec.dot));
    TRY(read_strings(loader, loader->document, "indicators", &spec.indicators));
    taut_status status = formula ? design_build((DesignSite){.arena = loader->arena}, &spec,
                                                &loader->design, loader->error)
                                 : TAUT_BAD_MODEL;
    loader->model->design = loader->design;
    return status == TAUT_OK || status == TAUT_NO_MEMORY ? status : DAMAGED(loader, "formula");
}

taut_status load_cell(const Loader *loader, const Grouping *grouping, const json_t *labels,
                      size_t first, Buffer *joined, int32_t *cell) {
    joined->length = 0;
    for (size_t i = 0; i < grouping->factor_count; i++) {
        const Factor *factor = &loader->design->factors[grouping->factors[i]];
        Text label = read_text(json_array_get(labels, first + i));
        if (label.length == 0 ? !label.bytes || !loader->design->spec.impute
                              : *label.bytes == ' ' || label.bytes[label.length - 1] == ' ')
            return DAMAGED(loader, "levels");
        TRY(levels_intern(factor->levels, label, cell, loader->error));
        buffer_add(joined, i ? CELL_SEPARATOR : "");
        buffer_append(joined, label.bytes, label.length);
    }
    TRY(arena_check(loader->arena, loader->error));
    return levels_intern(grouping->cells, (Text){joined->bytes, joined->length}, cell,
                         loader->error);
}

/* The file knows a grouping by the labels of its factors. */
static bool names_grouping(const json_t *labels, const Design *design, const Grouping *grouping) {
    for (size_t i = 0; i < grouping->factor_count; i++) {
        const char *label = json_string_value(json_array_get(labels, i));
        if (!label || strcmp(label, design->factors[grouping->factors[i]].label) != 0)
            return false;
    }
    return json_array_size(labels) == grouping->factor_count;
}

static const json_t *find_levels(const Loader *loader, const Grouping *grouping) {
    const json_t *levels = json_object_get(loader->document, "levels");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *item = json_array_get(levels, i);
        if (names_grouping(json_object_get(item, "factors"), loader->design, grouping))
            return item;
    }
    return NULL;
}

/* `shares` is NULL without --impute. */
static taut_status read_cells(const Loader *loader, const Grouping *grouping, CellsSeen *seen,
                              CellShares *shares) {
    const json_t *levels = find_levels(loader, grouping);
    const json_t *cells = json_object_get(levels, "cells");
    Buffer joined = {.arena = loader->arena};
    bool *marks = NEW(loader->arena, bool, MOST_LEVELS);
    double *by_cell = NEW(loader->arena, double, shares ? MOST_LEVELS : 0);
    TRY(arena_check(loader->arena, loader->error));
    if (json_array_size(cells) == 0)
        return DAMAGED(loader, "levels");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        int32_t cell = 0;
        if (json_array_size(json_array_get(cells, i)) != grouping->factor_count)
            return DAMAGED(loader, "levels");
        TRY(load_cell(loader, grouping, json_array_get(cells, i), 0, &joined, &cell));
        marks[cell] = true;
        const json_t *share = json_array_get(json_object_get(levels, "shares"), i);
        if (shares && !(read_number(share, &by_cell[cell]) && by_cell[cell] >= 0))
            return DAMAGED(loader, "levels");
    }
    *seen = (CellsSeen){marks, levels_count(grouping->cells)};
    if (shares)
        *shares = (CellShares){.shares = by_cell, .count = seen->count};
    return TAUT_OK;
}

static taut_status read_layout(Loader *loader, Learnt *learnt) {
    const Design *design = loader->design;
    loader->scales = NEW_RAW(loader->arena, double, design->value_count);
    CellsSeen *seen = NEW(loader->arena, CellsSeen, design->grouping_count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t v = 0; v < design->value_count; v++)
        loader->scales[v] = 1;
    for (size_t g = 0; g < design->grouping_count; g++)
        TRY(read_cells(loader, &design->groupings[g], &seen[g],
                       design->spec.impute ? &learnt->groupings[g] : NULL));
    if (learnt)
        TRY(learnt_cross_shares(loader->arena, design, learnt, loader->error));
    return layout_build(loader->arena, (View){design, loader->scales, learnt}, seen,
                        loader->model->loss.estimator->coding,
                        &loader->model->predictor.linear.layout, loader->error);
}

taut_status load_design(Loader *loader) {
    TRY(read_design(loader));
    loader->model->columns = loader->design->spec.schema.columns;
    Learnt *learnt = design_learns(loader->design) ? NEW(loader->arena, Learnt, 1) : NULL;
    TRY(arena_check(loader->arena, loader->error));
    if (learnt)
        TRY(learnt_read(loader, learnt));
    taut_status status = read_layout(loader, learnt);
    return status == TAUT_OK || status == TAUT_NO_MEMORY ? status : DAMAGED(loader, "levels");
}
