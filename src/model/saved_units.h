/* What a model file says of --original: the member "original" of its "target". */
#pragma once

#include "base/json_writer.h"
#include "design/transform.h"

#include <jansson.h>

void units_save(JsonWriter *json, const Units *units);

/* False if it is damaged. */
bool units_load(const json_t *target, const Design *design, Units *units);
