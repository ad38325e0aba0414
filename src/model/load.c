/* Reading a model. The design and the layout are built again from the formula and the levels, and
 * must give the saved coefficients' names. Nothing in the file is trusted. */
#include "model/format.h"
#include "model/saved_intervals.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    Arena *arena;
    const json_t *document;
    const Design *design;
    double *scales;
    taut_model *model;
    taut_error *error;
} Loader;

#define DAMAGED(loader, what)                                                                      \
    FAIL((loader)->error, TAUT_BAD_MODEL,                                                          \
         "the model is damaged: \"%s\" is missing or wrong\nfit it again, with --save", what)

static bool read_number(const json_t *json, double *value) {
    *value = json_number_value(json);
    return json_is_number(json);
}

static bool read_two_words(const json_t *json, Dd *value) {
    return read_number(json_array_get(json, 0), &value->high) &&
           read_number(json_array_get(json, 1), &value->low);
}

static bool read_scale(const json_t *object, double *scale) {
    int exponent = 0;
    return read_number(json_object_get(object, "scale"), scale) && frexp(*scale, &exponent) == 0.5;
}

static taut_status read_fields(const Loader *loader, const json_t *object, void *into,
                               const NumberField *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const json_t *json = json_object_get(object, fields[i].name);
        double value = NAN;
        if (!json_is_null(json) && !read_number(json, &value))
            return DAMAGED(loader, fields[i].name);
        memcpy((char *)into + fields[i].offset, &value, sizeof value);
    }
    return TAUT_OK;
}

static taut_status check_format(const Loader *loader) {
    const json_t *format = json_object_get(loader->document, "format");
    if (json_integer_value(format) < 1)
        return FAIL(loader->error, TAUT_BAD_MODEL,
                    "this is JSON, but not a saved model\n--save writes a model; --json does not");
    if (json_integer_value(format) > NEWEST_MODEL_FORMAT)
        return FAIL(loader->error, TAUT_BAD_MODEL,
                    "the model has format %lld, and this version of Taut reads up to format %d\n"
                    "upgrade Taut to open it",
                    json_integer_value(format), NEWEST_MODEL_FORMAT);
    return TAUT_OK;
}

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

static taut_status read_design(Loader *loader) {
    const char *formula = json_string_value(json_object_get(loader->document, "formula"));
    const json_t *weights = json_object_get(loader->document, "weights");
    DesignSpec spec = {
        .formula = formula,
        .weights = json_string_value(weights),
        .formula_in_utc = json_integer_value(json_object_get(loader->document, "format")) == 1 ||
                          json_is_true(json_object_get(loader->document, "in_utc")),
    };
    TRY(read_schema(loader, &spec.schema));
    if (weights && !spec.weights)
        return DAMAGED(loader, "weights");
    TRY(read_strings(loader, loader->document, "dot", &spec.dot));
    taut_status status = formula ? design_build((DesignSite){.arena = loader->arena}, &spec,
                                                &loader->design, loader->error)
                                 : TAUT_BAD_MODEL;
    loader->model->design = loader->design;
    return status == TAUT_OK || status == TAUT_NO_MEMORY ? status : DAMAGED(loader, "formula");
}

static taut_status read_cell(const Loader *loader, const Grouping *grouping, const json_t *levels,
                             int32_t *cell) {
    Buffer joined = {.arena = loader->arena};
    if (json_array_size(levels) != grouping->factor_count)
        return DAMAGED(loader, "levels");
    for (size_t i = 0; i < grouping->factor_count; i++) {
        const json_t *level = json_array_get(levels, i);
        const Factor *factor = &loader->design->factors[grouping->factors[i]];
        Text label = {json_string_value(level), json_string_length(level)};
        if (label.length == 0 || *label.bytes == ' ' || label.bytes[label.length - 1] == ' ')
            return DAMAGED(loader, "levels");
        TRY(levels_intern(factor->levels, label, cell, loader->error));
        buffer_add(&joined, i ? CELL_SEPARATOR : "");
        buffer_append(&joined, label.bytes, label.length);
    }
    TRY(arena_check(loader->arena, loader->error));
    return levels_intern(grouping->cells, (Text){joined.bytes, joined.length}, cell, loader->error);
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

static const json_t *find_cells(const Loader *loader, const Grouping *grouping) {
    const json_t *levels = json_object_get(loader->document, "levels");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *item = json_array_get(levels, i);
        if (names_grouping(json_object_get(item, "factors"), loader->design, grouping))
            return json_object_get(item, "cells");
    }
    return NULL;
}

static taut_status read_layout(Loader *loader) {
    const Design *design = loader->design;
    loader->scales = NEW_RAW(loader->arena, double, design->value_count);
    CellsSeen *seen = NEW(loader->arena, CellsSeen, design->grouping_count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t v = 0; v < design->value_count; v++)
        loader->scales[v] = 1;
    for (size_t g = 0; g < design->grouping_count; g++) {
        const Grouping *grouping = &design->groupings[g];
        const json_t *cells = find_cells(loader, grouping);
        bool *marks = NEW(loader->arena, bool, MOST_LEVELS);
        TRY(arena_check(loader->arena, loader->error));
        if (json_array_size(cells) == 0)
            return DAMAGED(loader, "levels");
        for (size_t i = 0; i < json_array_size(cells); i++) {
            int32_t cell = 0;
            TRY(read_cell(loader, grouping, json_array_get(cells, i), &cell));
            marks[cell] = true;
        }
        seen[g] = (CellsSeen){marks, levels_count(grouping->cells)};
    }
    return layout_build(loader->arena, (View){design, loader->scales, false}, seen,
                        &loader->model->predictor.linear.layout, loader->error);
}

static taut_status read_coefficient(const Loader *loader, const json_t *item, size_t column) {
    LinearPredictor *linear = &loader->model->predictor.linear;
    Layout *layout = &linear->layout;
    taut_coefficient *coefficient = &loader->model->coefficients[column];
    const json_t *name = json_object_get(item, "name");
    double scale = 1;
    double centre = 0;
    if (!json_is_string(name) || strcmp(json_string_value(name), layout->names[column]) != 0 ||
        !read_scale(item, &scale) || !read_number(json_object_get(item, "centre"), &centre) ||
        !read_two_words(json_object_get(item, "working"), &linear->coefficients[column]))
        return DAMAGED(loader, "coefficients");
    int value = layout_value(layout, loader->design, column);
    if (value >= 0)
        loader->scales[value] = scale;
    if (value >= 0 && layout->origins[column].block == DENSE_BLOCK)
        layout->centres[value] = centre;
    coefficient->name = layout->names[column];
    const json_t *dependency = json_object_get(item, "dependency");
    if (dependency && !layout->dependency &&
        !(layout->dependency = NEW(loader->arena, Dd, layout->count)))
        return FAIL_MEMORY(loader->error);
    if (dependency && !read_two_words(dependency, &layout->dependency[column]))
        return DAMAGED(loader, "dependency");
    coefficient->arbitrary = dependency && !json_is_null(json_object_get(item, "estimate"));
    return read_fields(loader, item, coefficient, COEFFICIENT_FIELDS, COUNT_OF(COEFFICIENT_FIELDS));
}

/* Predictions come from the working coefficients, so an edited estimate must not pass unnoticed. */
static taut_status check_estimates(const Loader *loader) {
    const taut_model *model = loader->model;
    size_t count = model->predictor.linear.layout.count;
    Dd *estimates = NEW(loader->arena, Dd, count);
    TRY(arena_check(loader->arena, loader->error));
    linear_to_user(&model->predictor.linear, model->design, estimates);
    for (size_t j = 0; j < count; j++) {
        double saved = isnan(model->coefficients[j].estimate) ? 0 : model->coefficients[j].estimate;
        if (!(fabs(estimates[j].high - saved) <= 1e-12 * fabs(saved)))
            return FAIL(loader->error, TAUT_BAD_MODEL,
                        "the model is damaged: the estimate of %s does not match the rest of it\n"
                        "to save coefficients of your own, fit with --coef and --save",
                        model->coefficients[j].name);
    }
    return TAUT_OK;
}

static taut_status read_linear(const Loader *loader) {
    taut_model *model = loader->model;
    LinearPredictor *linear = &model->predictor.linear;
    const Layout *layout = &linear->layout;
    const json_t *target = json_object_get(loader->document, "target");
    const json_t *items = json_object_get(loader->document, "coefficients");
    if (!read_scale(target, &loader->scales[layout->dense_count]) ||
        !read_number(json_object_get(target, "centre"), &layout->centres[layout->dense_count]) ||
        !read_two_words(json_object_get(target, "baseline"), &model->predictor.baseline))
        return DAMAGED(loader, "target");
    if (json_array_size(items) != layout->count)
        return DAMAGED(loader, "coefficients");
    linear->coefficients = NEW(loader->arena, Dd, layout->count);
    model->coefficients = NEW(loader->arena, taut_coefficient, layout->count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t j = 0; j < layout->count; j++)
        TRY(read_coefficient(loader, json_array_get(items, j), j));
    return check_estimates(loader);
}

static taut_status read_ranges(const Loader *loader) {
    const json_t *items = json_object_get(loader->document, "ranges");
    Layout *layout = &loader->model->predictor.linear.layout;
    loader->model->knows_conventions = items != NULL;
    if (!items)
        return TAUT_OK;
    layout->ranges = NEW(loader->arena, ValueRange, layout->value_count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t v = 0; v < layout->value_count; v++) {
        ValueRange range;
        if (!read_number(json_object_get(json_array_get(items, v), "least"), &range.least) ||
            !read_number(json_object_get(json_array_get(items, v), "greatest"), &range.greatest))
            return DAMAGED(loader, "ranges");
        layout->ranges[v] =
            (ValueRange){range.least * loader->scales[v], range.greatest * loader->scales[v]};
    }
    return TAUT_OK;
}

static taut_status read_intervals(const Loader *loader) {
    taut_model *model = loader->model;
    const json_t *intervals = json_object_get(loader->document, "intervals");
    if (!model->loss.estimator->has_leverages || model->predictor.df_residual == 0 ||
        model->given || (!intervals && model_layout(model)->count > WIDEST_SAVED_INTERVALS))
        return TAUT_OK;
    taut_status status = intervals_read(loader->arena, intervals, &model->predictor, loader->error);
    return status == TAUT_BAD_MODEL ? DAMAGED(loader, "intervals") : status;
}

static taut_status read_count(const Loader *loader, const char *name, int64_t *count) {
    const json_t *json = json_object_get(loader->document, name);
    *count = json_integer_value(json);
    return json_is_integer(json) && *count >= 0 ? TAUT_OK : DAMAGED(loader, name);
}

static taut_status read_flag(const Loader *loader, const char *name, bool *flag) {
    const json_t *json = json_object_get(loader->document, name);
    *flag = json_is_true(json);
    return json_is_boolean(json) ? TAUT_OK : DAMAGED(loader, name);
}

static Text read_text(const Loader *loader, const char *name) {
    const json_t *json = json_object_get(loader->document, name);
    return (Text){json_string_value(json), json_string_length(json)};
}

static taut_status read_share(const Loader *loader, const char *name, double *share) {
    *share = json_number_value(json_object_get(loader->document, name));
    return *share > 0 && *share < 1 ? TAUT_OK : DAMAGED(loader, name);
}

static taut_status read_method(const Loader *loader) {
    taut_model *model = loader->model;
    const Estimator *estimator = estimator_named(read_text(loader, "loss"));
    if (!estimator)
        return DAMAGED(loader, "loss");
    model->loss = (Loss){estimator, estimator->quantile};
    if (loss_has_chosen_quantile(model->loss))
        TRY(read_share(loader, "quantile", &model->loss.quantile));
    model->inference.kind = std_errors_named(estimator, read_text(loader, "se"));
    if (!model->inference.kind)
        return DAMAGED(loader, "se");
    size_t count = estimator_statistic_count(estimator);
    model->statistics = NEW_RAW(loader->arena, double, count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t i = 0; i < count; i++)
        TRY(read_fields(loader, loader->document, &model->statistics[i],
                        &(NumberField){estimator->statistics[i], 0}, 1));
    return TAUT_OK;
}

static taut_status read_summary(const Loader *loader) {
    taut_model *model = loader->model;
    TRY(read_count(loader, "rows", &model->row_count));
    TRY(read_count(loader, "df_residual", &model->predictor.df_residual));
    TRY(read_flag(loader, "given", &model->given));
    TRY(read_flag(loader, "precise", &model->predictor.linear.precise));
    TRY(read_share(loader, "level", &model->level));
    return read_method(loader);
}

static taut_status read_document(Loader *loader) {
    TRY(check_format(loader));
    loader->model = NEW(loader->arena, taut_model, 1);
    TRY(arena_check(loader->arena, loader->error));
    TRY(read_summary(loader));
    TRY(read_design(loader));
    loader->model->columns = loader->design->spec.schema.columns;
    taut_status status = read_layout(loader);
    if (status)
        return status == TAUT_NO_MEMORY ? status : DAMAGED(loader, "levels");
    TRY(read_linear(loader));
    TRY(read_ranges(loader));
    return read_intervals(loader);
}

static taut_status model_from(json_t *document, const json_error_t *problem, taut_model **model,
                              taut_error *error) {
    /* Jansson reports most failures to allocate as faults of syntax. */
    if (!document && errno == ENOMEM)
        return FAIL_MEMORY(error);
    if (!document) {
        error_set(error, TAUT_BAD_MODEL,
                  "this is not a saved model, or it is damaged: %s\n"
                  "the model comes before the data; fit and evaluate write one with --save",
                  problem->text);
        error->line = problem->line > 0 ? problem->line : 0;
        return TAUT_BAD_MODEL;
    }
    Arena *arena = arena_new();
    Loader loader = {.arena = arena, .document = document, .error = error};
    taut_status status = arena ? read_document(&loader) : FAIL_MEMORY(error);
    json_decref(document);
    if (status == TAUT_OK) {
        loader.model->arena = arena;
        *model = loader.model;
    } else if (arena) {
        arena_free(arena);
    }
    return status;
}

static taut_status check_size(uint64_t bytes, taut_error *error) {
    if (bytes > LARGEST_MODEL_BYTES)
        return FAIL(
            error, TAUT_BAD_MODEL,
            "this is over %d MiB, larger than any saved model\nthe model comes before the data",
            LARGEST_MODEL_BYTES >> 20);
    return TAUT_OK;
}

taut_status taut_model_read(const char *json, size_t length, taut_model **model,
                            taut_error *error) {
    *model = NULL;
    TRY(check_size(length, error));
    json_error_t problem;
    errno = 0;
    return model_from(json_loadb(json, length, JSON_REJECT_DUPLICATES, &problem), &problem, model,
                      error);
}

static taut_status load_file(FILE *file, taut_model **model, taut_error *error) {
    struct stat info;
    if (fstat(fileno(file), &info) == 0)
        TRY(check_size((uint64_t)info.st_size, error));
    json_error_t problem;
    errno = 0;
    json_t *document = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);
    if (!document && ferror(file))
        return FAIL_SYSTEM(error, "cannot read it", errno);
    return model_from(document, &problem, model, error);
}

taut_status taut_model_load(const char *path, taut_model **model, taut_error *error) {
    *model = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL_SYSTEM(error, path, errno);
    taut_status status = load_file(file, model, error);
    (void)fclose(file);
    if (status && error->line)
        error_prefix(error, "%s:%lld: ", path, (long long)error->line);
    else if (status)
        error_prefix(error, "%s: ", path);
    return status;
}
