/* What the files that read a model share. Nothing in the file is trusted. */
#pragma once

#include "model/format.h"

#include <jansson.h>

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

static inline bool read_number(const json_t *json, double *value) {
    *value = json_number_value(json);
    return json_is_number(json);
}

/* Its bytes are NULL if it is no string. */
static inline Text read_text(const json_t *json) {
    return (Text){json_string_value(json), json_string_length(json)};
}

static inline bool is_named(const json_t *item, const char *label) {
    const char *name = json_string_value(json_object_get(item, "name"));
    return name && strcmp(name, label) == 0;
}

taut_status load_fields(const Loader *loader, const json_t *object, void *into,
                        const NumberField *fields, size_t count);

/* The penalty, if there is one, which changes the model's estimator. */
taut_status load_penalty(const Loader *loader);

/* The design, and a layout with no scales or centres yet. */
taut_status load_design(Loader *loader);

/* A grouping's cell, from its factors' labels, which start at `first` in the list. */
taut_status load_cell(const Loader *loader, const Grouping *grouping, const json_t *labels,
                      size_t first, Buffer *joined, int32_t *cell);

/* The absorbed effects, if the design has any. */
taut_status load_effects(const Loader *loader);

/* The rest of the layout and of the predictor, and the table of coefficients. */
taut_status load_predictor(const Loader *loader);
