/* Opening a saved model, and reading its summary. */
#include "model/loader.h"
#include "model/saved_covariance.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

taut_status load_fields(const Loader *loader, const json_t *object, void *into,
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

static Text read_word(const Loader *loader, const char *name) {
    return read_text(json_object_get(loader->document, name));
}

static taut_status read_share(const Loader *loader, const char *name, double *share) {
    *share = json_number_value(json_object_get(loader->document, name));
    return *share > 0 && *share < 1 ? TAUT_OK : DAMAGED(loader, name);
}

static taut_status read_method(const Loader *loader) {
    taut_model *model = loader->model;
    const Estimator *estimator = estimator_named(read_word(loader, "loss"));
    if (!estimator)
        return DAMAGED(loader, "loss");
    model->loss = (Loss){estimator, .quantile = estimator->quantile};
    if (estimator == ESTIMATORS[0] && json_object_get(loader->document, "absorbed"))
        model->loss.estimator = &ABSORBED;
    TRY(load_penalty(loader));
    estimator = model->loss.estimator;
    if (loss_has_chosen_quantile(model->loss))
        TRY(read_share(loader, "quantile", &model->loss.quantile));
    model->inference.kind = std_errors_named(estimator, read_word(loader, "se"));
    if (!model->inference.kind)
        return DAMAGED(loader, "se");
    size_t count = estimator_statistic_count(estimator);
    model->statistics = NEW_RAW(loader->arena, double, count);
    TRY(arena_check(loader->arena, loader->error));
    /* Earlier releases had fewer. */
    for (size_t i = 0; i < count; i++) {
        NumberField field = {estimator->statistics[i], 0};
        model->statistics[i] = NAN;
        if (json_object_get(loader->document, field.name))
            TRY(load_fields(loader, loader->document, &model->statistics[i], &field, 1));
    }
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

static taut_status read_step(const Loader *loader) {
    if (!loader->design->spec.time)
        return DAMAGED(loader, "time");
    TimeSpan *step = &loader->model->step;
    const char *unit = read_word(loader, "step_unit").bytes;
    step->length = json_number_value(json_object_get(loader->document, "step"));
    bool counts_months = step->length == floor(step->length) && step->length <= INT16_MAX;
    for (step->unit = 0; unit && step->length > 0 && step->unit < COUNT_OF(STEP_UNITS);
         step->unit++)
        if (strcmp(unit, STEP_UNITS[step->unit]) == 0 && (step->unit != IN_MONTHS || counts_months))
            return TAUT_OK;
    return DAMAGED(loader, "step");
}

static taut_status read_document(Loader *loader) {
    TRY(check_format(loader));
    loader->model = NEW(loader->arena, taut_model, 1);
    TRY(arena_check(loader->arena, loader->error));
    TRY(read_summary(loader));
    TRY(load_design(loader));
    TRY(load_effects(loader));
    if (loader->design->program.lag_count > 0)
        TRY(read_step(loader));
    TRY(load_predictor(loader));
    return load_covariance(loader);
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
