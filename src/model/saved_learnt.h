/* A model's means and knots in its file. The levels' shares are saved with the levels. */
#pragma once

#include "base/json_writer.h"
#include "model/loader.h"

void learnt_write(JsonWriter *json, const taut_model *model);

/* For a design that learns. */
taut_status learnt_read(const Loader *loader, Learnt *learnt);
