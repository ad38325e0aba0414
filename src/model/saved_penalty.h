/* What a model reports and saves of its penalty. */
#pragma once

#include "base/json_writer.h"
#include "model/model.h"

/* It does nothing if the model has no penalty. Only a result has the path. */
void penalty_write(JsonWriter *json, const taut_model *model, bool with_path);
