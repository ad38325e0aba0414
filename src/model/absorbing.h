/* What a model saves of its absorbed effects. */
#pragma once

#include "base/json_writer.h"
#include "model/model.h"

/* A few long lists, since a million objects would take gigabytes to read. Nothing without any. */
taut_status effects_write(JsonWriter *json, const taut_model *model);
