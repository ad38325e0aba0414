/* The JSON of a fit for each level. */
#include "evaluate/each_errors.h"
#include "model/each_model.h"
#include "report/json.h"

static void put_each_label(JsonWriter *json, const Design *design, int32_t code) {
    put_text(json, "level", each_level_name(json->pending.arena, design, code));
    if (design->each.count == 1)
        return;
    Text rest = levels_label(design->each.levels, code);
    write_open(json, "levels", '[', ON_ONE_LINE);
    for (Text part; text_split(&rest, *CELL_SEPARATOR, &part);)
        write_text(json, NULL, part);
    write_close(json, ']');
}

static void put_each_fit(JsonWriter *json, const taut_result *result, int32_t code,
                         TQuantiles *quantiles, taut_coefficient *coefficients) {
    level_coefficients(result->model, code, quantiles, coefficients);
    JSON_OBJECTS (json, "coefficients", j, model_layout(result->model)->count)
        put_coefficient(json, &coefficients[j]);
    const EachFits *fits = model_each(result->model);
    if (result->loss.estimator->penalty && level_outcome(fits, code) == LEVEL_FITTED)
        JSON_OBJECT (json, "penalty") {
            write_number(json, "lambda", fits->summaries[code].lambda);
            write_count(json, "nonzero", fits->summaries[code].rank);
        }
    taut_metrics train = level_training_errors(result->model, code);
    JSON_OBJECT (json, "train")
        put_train(json, result, &train);
}

/* There may be a million levels, so each has one line. */
void put_each(JsonWriter *json, const taut_result *result) {
    const EachTests *tests = result->each;
    const taut_model *model = result->model;
    if (!tests && !(model && model_each(model)))
        return;
    const Design *design = tests ? tests->design : model->design;
    const int32_t *codes = tests ? tests->codes : model_each(model)->present;
    size_t count = tests ? tests->count : model_each(model)->present_count;
    TQuantiles quantiles = {.probability = (1 + result->level) / 2};
    taut_coefficient *coefficients =
        model ? NEW_RAW(json->pending.arena, taut_coefficient, model_layout(model)->count) : NULL;
    write_open(json, "each_columns", '[', ON_ONE_LINE);
    for (size_t i = 0; i < design->each.count; i++)
        write_text(json, NULL, text_of(each_column_name(design, i)));
    write_close(json, ']');
    write_open(json, "each", '[', LINE_BY_LINE);
    for (size_t i = 0; i < count; i++) {
        write_open(json, NULL, '{', ON_ONE_LINE);
        put_each_label(json, design, codes[i]);
        if (coefficients)
            put_each_fit(json, result, codes[i], &quantiles, coefficients);
        if (tests)
            JSON_OBJECT (json, "test") {
                put_test(json, result, &tests->tests[i]);
                put_coverage(json, result, &tests->tests[i]);
            }
        write_close(json, '}');
    }
    write_close(json, ']');
}
