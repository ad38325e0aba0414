/* The part of a saved model that holds a fit for each level. It is a few long lists, with an entry
 * or a run of entries for each level, since a million objects would take gigabytes to read. */
#pragma once

#include "base/json_writer.h"
#include "model/model.h"

#include <jansson.h>

/* Nothing without --each. */
taut_status each_write(JsonWriter *json, const taut_model *model);

/* What the design's spec needs of the document: NULL without --each. */
const char *each_read_columns(const json_t *document);

/* Once the model has its design and its layout. Returns TAUT_BAD_MODEL, without a message, if the
 * fits are damaged. */
taut_status each_read(Arena *arena, const json_t *document, taut_model *model, taut_error *error);
