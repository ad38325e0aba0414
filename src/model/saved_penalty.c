#include "model/saved_penalty.h"

#include "model/loader.h"
#include "model/penalty.h"

const taut_penalty *taut_model_penalty(const taut_model *model) {
    return model->loss.estimator->penalty ? &model->penalty : NULL;
}

void penalty_write(JsonWriter *json, const taut_model *model, bool with_path) {
    const taut_penalty *penalty = taut_model_penalty(model);
    LambdaRule rule = model->loss.penalty.rule;
    if (!penalty)
        return;
    JSON_OBJECT (json, "penalty") {
        write_text(json, "kind", text_of(penalty->kind));
        write_number(json, "alpha", penalty->alpha);
        write_number(json, "lambda", penalty->lambda);
        if (rule != LAMBDA_GIVEN)
            write_text(json, "tuned", text_of(LAMBDA_RULES[rule]));
        write_count(json, "nonzero", (int64_t)penalty->nonzero);
        if (!with_path)
            continue;
        write_open(json, "path", '[', LINE_BY_LINE);
        for (size_t i = 0; i < penalty->step_count; i++) {
            write_open(json, NULL, '{', ON_ONE_LINE);
            write_number(json, "lambda", penalty->path[i].lambda);
            write_count(json, "nonzero", (int64_t)penalty->path[i].nonzero);
            write_number(json, "rmse", penalty->path[i].rmse);
            write_number(json, "rmse_se", penalty->path[i].rmse_se);
            write_close(json, '}');
        }
        write_close(json, ']');
    }
}

taut_status load_penalty(const Loader *loader) {
    const json_t *saved = json_object_get(loader->document, "penalty");
    const json_t *nonzero = json_object_get(saved, "nonzero");
    taut_model *model = loader->model;
    taut_penalty *penalty = &model->penalty;
    if (!saved)
        return TAUT_OK;
    const Estimator *estimator = penalty_named(read_text(json_object_get(saved, "kind")));
    if (!estimator || model->loss.estimator != ESTIMATORS[0] || !json_is_integer(nonzero) ||
        json_integer_value(nonzero) < 0 ||
        !read_number(json_object_get(saved, "alpha"), &penalty->alpha))
        return DAMAGED(loader, "penalty");
    TRY(load_fields(loader, saved, &penalty->lambda, &(NumberField){"lambda", 0}, 1));
    penalty->kind = estimator->penalty;
    penalty->nonzero = (size_t)json_integer_value(nonzero);
    LambdaRule rule = lambda_rule_named(json_string_value(json_object_get(saved, "tuned")));
    model->loss = (Loss){estimator, NAN, {penalty->alpha, penalty->lambda, rule}};
    return TAUT_OK;
}
