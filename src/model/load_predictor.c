/* Reading a saved model's numbers into its layout, whose columns must have the saved names. */
#include "model/loader.h"
#include "model/saved_each.h"
#include "model/saved_intervals.h"
#include "model/saved_units.h"

static bool read_two_words(const json_t *json, Dd *value) {
    return read_number(json_array_get(json, 0), &value->high) &&
           read_number(json_array_get(json, 1), &value->low);
}

static bool read_scale(const json_t *object, double *scale) {
    int exponent = 0;
    return read_number(json_object_get(object, "scale"), scale) && frexp(*scale, &exponent) == 0.5;
}

static taut_status read_coefficient(const Loader *loader, const json_t *item, size_t column) {
    LinearPredictor *linear = &loader->model->predictor.linear;
    Layout *layout = &linear->layout;
    taut_coefficient *coefficient = &loader->model->coefficients[column];
    double scale = 1;
    double centre = 0;
    if (!is_named(item, layout->names[column]) || !read_scale(item, &scale) ||
        !read_number(json_object_get(item, "centre"), &centre) ||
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
    return load_fields(loader, item, coefficient, COEFFICIENT_FIELDS, COUNT_OF(COEFFICIENT_FIELDS));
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
        !read_two_words(json_object_get(target, "baseline"), &model->predictor.baseline) ||
        !units_load(target, model->design, &linear->units))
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

static bool read_range(const json_t *item, const Value *value, double scale, ValueRange *range) {
    if (!is_named(item, value->label) ||
        !read_number(json_object_get(item, "least"), &range->least) ||
        !read_number(json_object_get(item, "greatest"), &range->greatest))
        return false;
    *range = (ValueRange){range->least * scale, range->greatest * scale};
    return range->least <= range->greatest;
}

static bool has_notations(const Loader *loader) {
    const json_t *columns = json_object_get(loader->document, "columns");
    for (size_t c = 0; c < json_array_size(columns); c++)
        if (json_object_get(json_array_get(columns, c), "written"))
            return true;
    return false;
}

/* A model of format 1 or 2 has neither these nor notations, even after it is saved again. */
static taut_status read_ranges(const Loader *loader) {
    const json_t *items = json_object_get(loader->document, "ranges");
    Layout *layout = &loader->model->predictor.linear.layout;
    loader->model->knows_conventions = items != NULL;
    if (!items && !has_notations(loader))
        return TAUT_OK;
    if (json_array_size(items) != layout->value_count)
        return DAMAGED(loader, "ranges");
    layout->ranges = NEW(loader->arena, ValueRange, layout->value_count);
    TRY(arena_check(loader->arena, loader->error));
    for (size_t v = 0; v < layout->value_count; v++)
        if (!read_range(json_array_get(items, v), &loader->design->values[v], loader->scales[v],
                        &layout->ranges[v]))
            return DAMAGED(loader, "ranges");
    return TAUT_OK;
}

static taut_status read_intervals(const Loader *loader) {
    taut_model *model = loader->model;
    const json_t *intervals = json_object_get(loader->document, "intervals");
    size_t count = model_layout(model)->count;
    if (!model->loss.estimator->has_leverages || model->predictor.df_residual == 0 ||
        model->given || (!intervals && (count == 0 || count > WIDEST_SAVED_INTERVALS)))
        return TAUT_OK;
    taut_status status = intervals_read(loader->arena, intervals, &model->predictor, loader->error);
    return status == TAUT_BAD_MODEL ? DAMAGED(loader, "intervals") : status;
}

taut_status load_predictor(const Loader *loader) {
    TRY(read_linear(loader));
    TRY(read_ranges(loader));
    taut_status each = each_read(loader->arena, loader->document, loader->model, loader->error);
    if (each)
        return each == TAUT_BAD_MODEL ? DAMAGED(loader, "each") : each;
    return loader->model->predictor.linear.each ? TAUT_OK : read_intervals(loader);
}
